#include "shader/wgsl.h"

#include <array>

#include "core/error.h"
#include "shader/printer.h"

namespace anygemm::shader {
namespace {

// In the order of Scalar. Any 16 bits are stored as an f16, and only matrices hold i8.
constexpr std::array kScalars{"bool", "u32", "i32", "f32", "f16", "", "i8", "f16"};
constexpr std::array kBuiltins{"invocation", "workgroup_id.x", "workgroup_id.z", "subgroup_id"};

class WgslPrinter final : Printer {
 public:
  std::string print(const Kernel& kernel) {
    find_atomics(kernel.body);
    const std::string body = block(kernel.body);
    const std::string globals = declarations(kernel);
    std::string header = uses_f16_ ? "enable f16;\n" : "";
    if (kernel.uses_subgroups) {
      header += "enable subgroups;\nenable chromium_experimental_subgroup_matrix;\n";
    }
    return concat(header, header.empty() ? "" : "\n", globals, "\n@compute @workgroup_size(",
                  kernel.invocations, ")\nfn main(@builtin(local_invocation_index) invocation: u32",
                  kernel.uses_subgroups ? ",\n        @builtin(subgroup_id) subgroup_id: u32" : "",
                  ",\n        @builtin(workgroup_id) workgroup_id: vec3<u32>) {\n", body, "}\n");
  }

 private:
  void find_atomics(const std::vector<Statement>& statements) {
    for (const Statement& s : statements) {
      if (s.action == Action::AtomicAnd) atomics_.insert(s.operands[0]->operands[0]->name);
      if (s.action == Action::Increment) atomics_.insert(s.operands[1]->operands[0]->name);
      find_atomics(s.body);
    }
  }

  bool is_atomic(const Expr& e) const {
    return e.op == Op::Index && atomics_.contains(e.operands[0]->name);
  }

  std::string element(const std::string& array, const Type& plain) {
    return atomics_.contains(array) ? "atomic<u32>" : type(plain);
  }

  std::string declarations(const Kernel& kernel) {
    std::string text = "struct Params {\n";
    for (const ParameterDecl& parameter : kernel.parameters) {
      text += concat("  ", parameter.name, ": ", type(parameter.type), ",\n");
    }
    text += "}\n\n";
    u32 binding = 0;
    const auto next = [&] { return concat("@group(0) @binding(", binding++, ") var"); };
    for (const BufferDecl& buffer : kernel.buffers) {
      ensure(!buffer.by_address && buffer.image.dimensions == 0,
             "WGSL is asked only for bindings of buffers");
      text += concat(next(), buffer.writable ? "<storage, read_write> " : "<storage> ", buffer.name,
                     ": array<", element(buffer.name, buffer.element), ">;\n");
    }
    text += concat(next(), "<uniform> params: Params;\n");
    for (const SharedDecl& array : kernel.shared) {
      text += concat("var<workgroup> ", array.name, ": array<", element(array.name, array.element),
                     ", ", array.count, ">;\n");
    }
    return text;
  }

  std::string type(const Type& type) override {
    ensure(type.scalar != Scalar::BF16, "WGSL is not asked for a bf16 type");
    const std::string_view scalar = kScalars.at(static_cast<size_t>(type.scalar));
    uses_f16_ = uses_f16_ || scalar == "f16";
    if (type.use == MatrixUse::None) {
      return type.columns == 1 ? std::string(scalar)
                               : concat("vec", type.columns, "<", scalar, ">");
    }
    constexpr std::array kUses{"", "left", "right", "result"};
    return concat("subgroup_matrix_", kUses.at(static_cast<size_t>(type.use)), "<", scalar, ", ",
                  type.columns, ", ", type.rows, ">");
  }

  std::string bitcast(const Type& to, const std::string& value) {
    return concat("bitcast<", type(to), ">(", value, ")");
  }

  /// Unlike GLSL's, a vector's constructor converts none of its parts.
  std::string construct(const Expr& e) {
    const Expr& first = *e.operands[0];
    if (first.op == Op::Constant && first.bits == 0 && e.operands.size() == 1) {
      return concat(type(e.type), "()");
    }
    if (e.type.scalar == Scalar::U16) return concat(bitcast(kF16x2, expr(first)), ".x");
    if (first.type.scalar == e.type.scalar || first.type.columns == e.type.columns) return {};
    return concat(type(e.type), "(", type({e.type.scalar}), "(", expr(first), "))");
  }

  std::string own_syntax(const Expr& e) override {
    const auto operand = [&](size_t i) { return expr(*e.operands.at(i)); };
    const auto call = [&](const char* name) { return concat(name, "(", list(e.operands), ")"); };
    switch (e.op) {
      case Op::Constant:
        return concat(literal(e), e.type == kF32 ? "f" : e.type == kI32 ? "i" : "");
      case Op::Builtin: return kBuiltins.at(e.bits);
      case Op::Index: return is_atomic(e) ? concat("atomicLoad(&", subscript(e), ")") : "";
      case Op::Construct: return construct(e);
      case Op::Bitcast: return bitcast(e.type, operand(0));
      case Op::Select:
        // The condition comes last, so its "<" can never be taken to open a template.
        return concat("select(", operand(2), ", ", operand(1), ", ", operand(0), ")");
      case Op::And:  // With && it would be a branch.
        return concat(nested(*e.operands[0], e.op), " & ", nested(*e.operands[1], e.op));
      case Op::Below: return concat("(", nested(*e.operands[0], e.op), " % ", operand(1), ")");
      case Op::Round: return call("round");
      case Op::PackHalves: return call("pack2x16float");
      case Op::UnpackHalves: return call("unpack2x16float");
      case Op::DotBytes: return call("dot4I8Packed");
      case Op::MatrixMultiplyAdd: return call("subgroupMatrixMultiplyAccumulate");
      default: return {};
    }
  }

  /// WGSL has no `precise`, but no compiler rearranges arithmetic across an XOR with a value that
  /// it does not know to be 0.
  std::string sealed(const Expr& value) {
    const Type words{Scalar::U32, value.type.bytes() / 4};
    return bitcast(value.type,
                   concat(bitcast(words, expr(value)), " ^ ", type(words), "(workgroup_id.z)"));
  }

  std::string head(const Statement& s) override {
    const auto operand = [&](size_t i) { return expr(*s.operands.at(i)); };
    const auto atomic = [&](const char* name) {
      return concat(name, "(&", subscript(*s.operands[0]), ", ", operand(1), ")");
    };
    const auto major = [&] { return s.operands[4]->bits != 0 ? "col_major" : "row_major"; };
    switch (s.action) {
      case Action::Let: return concat("let ", operand(0), " = ", operand(1));
      case Action::Precise: return concat("let ", operand(0), " = ", sealed(*s.operands[1]));
      case Action::Declare:
        return concat(
            "var ", operand(0),
            s.operands.size() > 1 ? " = " + operand(1) : ": " + type(s.operands[0]->type));
      case Action::Assign:
        return is_atomic(*s.operands[0]) ? atomic("atomicStore")
                                         : concat(operand(0), " = ", operand(1));
      case Action::AtomicAnd: return atomic("atomicAnd");
      case Action::AtomicOr: return atomic("atomicOr");
      case Action::Increment:
        return concat("let ", operand(0), " = atomicAdd(&", subscript(*s.operands[1]), ", 1u)");
      case Action::If: return concat("if ", operand(0));
      case Action::For: return concat("for (var ", loop_control(s), ")");
      case Action::Break: return "break";
      case Action::Return: return "return";
      case Action::Barrier: return "workgroupBarrier()";
      case Action::MatrixLoad:
        return concat(operand(0), " = subgroupMatrixLoad<", type(s.operands[0]->type), ", ",
                      major(), ">(&", list(std::span(s.operands).subspan(1, 3)), ")");
      default:
        return concat("subgroupMatrixStore<", major(), ">(&", operand(1), ", ", operand(2), ", ",
                      operand(0), ", ", operand(3), ")");
    }
  }

  bool uses_f16_ = false;
  std::set<std::string> atomics_;  ///< The arrays that are changed atomically.
};

}  // namespace

std::string print_wgsl(const Kernel& kernel) { return WgslPrinter().print(kernel); }

}  // namespace anygemm::shader
