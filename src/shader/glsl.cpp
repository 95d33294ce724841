#include "shader/glsl.h"

#include <array>
#include <charconv>
#include <map>
#include <span>

#include "core/error.h"

namespace anygemm::shader {
namespace {

struct ScalarSyntax {
  const char* name;
  const char* vector;
  const char* extension;
};

constexpr std::array<ScalarSyntax, 8> kScalars{{
    {"bool", "bvec", nullptr},
    {"uint", "uvec", nullptr},
    {"int", "ivec", nullptr},
    {"float", "vec", nullptr},
    {"float16_t", "f16vec", "GL_EXT_shader_explicit_arithmetic_types_float16"},
    {"bfloat16_t", "bf16vec", "GL_EXT_bfloat16"},
    {"int8_t", "i8vec", "GL_EXT_shader_explicit_arithmetic_types_int8"},
    {"uint16_t", "u16vec", "GL_EXT_shader_explicit_arithmetic_types_int16"},
}};

// In the order of Op, from Op::Add.
constexpr std::array kOperators{"+", "-", "*", "/", "%",  "<<", ">>",
                                "&", "|", "^", "<", "<=", "==", "&&"};
// In the order of Op, from Op::Min.
constexpr std::array kFunctions{"min",
                                "max",
                                "abs",
                                "exp",
                                "roundEven",
                                "fma",
                                "packHalf2x16",
                                "unpackHalf2x16",
                                "dotPacked4x8EXT",
                                "coopMatMulAdd"};
constexpr std::array kBuiltins{"gl_LocalInvocationIndex", "gl_WorkGroupID.x",
                               "gl_WorkGroupID.y",        "gl_WorkGroupID.z",
                               "gl_SubgroupID",           "gl_SubgroupInvocationID"};

size_t distance(Op first, Op op) { return static_cast<size_t>(op) - static_cast<size_t>(first); }
bool is_operator(Op op) { return op >= Op::Add && op <= Op::And; }
bool is_sum(Op op) { return op == Op::Add || op == Op::Subtract; }
bool is_product(Op op) { return op >= Op::Multiply && op <= Op::Modulo; }

template <class Number, class... Format>
std::string digits(Number number, Format... format) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number, format...).ptr};
}

std::string literal(const Expr& expr) {
  switch (expr.type.scalar) {
    case Scalar::Bool: return expr.bits != 0 ? "true" : "false";
    case Scalar::I32: return digits(static_cast<int>(expr.bits));
    case Scalar::U32:
      return expr.bits < 0xFFFF ? concat(expr.bits, "u") : concat("0x", digits(expr.bits, 16), "u");
    default: {
      const std::string text = digits(std::bit_cast<float>(expr.bits));
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    }
  }
}

class Printer {
 public:
  std::string print(const Kernel& kernel) {
    declarations(kernel);
    text_ += "\nvoid main() {\n";
    block(kernel.body, 1);
    text_ += "}\n";

    if (kernel.uses_subgroups) extensions_.insert("GL_KHR_shader_subgroup_basic");
    std::string header = "#version 450\n";
    for (const std::string& name : extensions_) {
      header += concat("#extension ", name, " : require\n");
    }
    return concat(header, "\n", text_);
  }

 private:
  void declarations(const Kernel& kernel) {
    text_ += concat("layout(local_size_x = ", kernel.invocations, ") in;\n");
    std::string constants;
    for (const u32 binding : kernel.addressed_bindings()) {
      constants += concat("  uint64_t address", binding, ";\n");
    }
    for (const BufferDecl& buffer : kernel.buffers) {
      const std::string element = type(buffer.element);
      const char* access = buffer.writable ? "" : "readonly ";
      if (buffer.by_address) {
        extensions_.insert(
            {"GL_EXT_buffer_reference", "GL_EXT_shader_explicit_arithmetic_types_int64"});
        addressed_[buffer.name] = buffer.binding;
        text_ +=
            concat("layout(buffer_reference, buffer_reference_align = ", buffer.element.bytes(),
                   ") ", access, "buffer ", buffer.name, "_at { ", element, " value; };\n");
      } else {
        text_ += concat("layout(binding = ", buffer.binding, ") ", access, "buffer ", buffer.name,
                        "_block { ", element, " ", buffer.name, "[]; };\n");
      }
    }
    for (const ParameterDecl& parameter : kernel.parameters) {
      constants += concat("  ", type(parameter.type), " ", parameter.name, ";\n");
    }
    if (!constants.empty()) {
      text_ += concat("layout(push_constant) uniform Params {\n", constants, "} params;\n");
    }
    for (const SharedDecl& array : kernel.shared) {
      text_ += concat("shared ", type(array.element), " ", array.name, "[", array.count, "];\n");
    }
  }

  std::string type(const Type& type) {
    const ScalarSyntax& scalar = kScalars.at(static_cast<size_t>(type.scalar));
    if (scalar.extension != nullptr) extensions_.insert(scalar.extension);
    if (type.use == MatrixUse::None) {
      return type.columns == 1 ? scalar.name : concat(scalar.vector, type.columns);
    }
    extensions_.insert({"GL_KHR_cooperative_matrix", "GL_KHR_memory_scope_semantics"});
    constexpr std::array kUses{"", "A", "B", "Accumulator"};
    return concat("coopmat<", scalar.name, ", gl_ScopeSubgroup, ", type.rows, ", ", type.columns,
                  ", gl_MatrixUse", kUses.at(static_cast<size_t>(type.use)), ">");
  }

  std::string list(std::span<const ExprPtr> operands) {
    std::string text;
    for (const ExprPtr& operand : operands) {
      text += concat(text.empty() ? "" : ", ", expr(*operand));
    }
    return text;
  }

  /// An operand of `parent`, in brackets unless school arithmetic makes them needless.
  std::string nested(const Expr& child, Op parent, bool on_left = false) {
    const bool plain = (!is_operator(child.op) && child.op != Op::Select) ||
                       (is_sum(parent) && (is_product(child.op) || (on_left && is_sum(child.op))));
    return plain ? expr(child) : concat("(", expr(child), ")");
  }

  std::string bitcast(const Type& to, const Expr& value) {
    const bool to_word = to == kU32;
    const Type other = to_word ? value.type : to;
    const std::string text = expr(value);
    const std::string name = type(other);
    switch (other.scalar) {
      case Scalar::F32: return concat(to_word ? "floatBitsToUint(" : "uintBitsToFloat(", text, ")");
      case Scalar::F16: return concat(to_word ? "packFloat2x16(" : "unpackFloat2x16(", text, ")");
      case Scalar::I8:  // NVIDIA's compiler needs half again as many instructions for unpack8().
        return concat("i8vec4(ivec4(uvec4(", text, ") >> uvec4(0, 8, 16, 24)))");
      case Scalar::BF16:
        extensions_.insert(kScalars.back().extension);
        if (to_word) return concat("packUint2x16(bfloat16BitsToUintEXT(", text, "))");
        return concat("uintBitsToBFloat16EXT(unpackUint2x16(", text, "))");
      default: return concat(to_word ? "uint" : name, "(", text, ")");
    }
  }

  std::string index(const Expr& e) {
    const std::string& array = e.operands[0]->name;
    const auto plus = [](u32 term) { return term == 0 ? "" : concat(" + ", term, "u"); };
    if (!addressed_.contains(array)) {
      return concat(array, "[", nested(*e.operands[1], Op::Add, true), plus(e.bits), "]");
    }
    const u32 size = e.type.bytes();
    return concat(array, "_at(params.address", addressed_[array], " + uint64_t(",
                  nested(*e.operands[1], Op::Multiply), " * ", size, "u)", plus(e.bits * size),
                  ").value");
  }

  std::string expr(const Expr& e) {
    const auto operand = [&](size_t i) -> const Expr& { return *e.operands.at(i); };
    if (is_operator(e.op)) {
      return concat(nested(operand(0), e.op, true), " ", kOperators.at(distance(Op::Add, e.op)),
                    " ", nested(operand(1), e.op));
    }
    switch (e.op) {
      case Op::Constant: return literal(e);
      case Op::Name: return e.name;
      case Op::Builtin: return kBuiltins.at(e.bits);
      case Op::Index: return index(e);
      case Op::Element: return concat(nested(operand(0), e.op), "[", expr(operand(1)), "]");
      case Op::Construct: return concat(type(e.type), "(", list(e.operands), ")");
      case Op::Bitcast: return bitcast(e.type, operand(0));
      case Op::Select:
        return concat(nested(operand(0), e.op), " ? ", nested(operand(1), e.op), " : ",
                      nested(operand(2), e.op));
      case Op::MatrixLength: return concat("uint(", expr(operand(0)), ".length())");
      case Op::DotBytes: extensions_.insert("GL_EXT_integer_dot_product"); [[fallthrough]];
      default: return concat(kFunctions.at(distance(Op::Min, e.op)), "(", list(e.operands), ")");
    }
  }

  /// A statement without its body or its semicolon.
  std::string head(const Statement& s) {
    const auto operand = [&](size_t i) { return expr(*s.operands.at(i)); };
    switch (s.action) {
      case Action::Let:
      case Action::Declare:
        return concat(type(s.operands[0]->type), " ", operand(0),
                      s.operands.size() > 1 ? concat(" = ", operand(1)) : "");
      case Action::Precise:
        return concat("precise ", type(s.operands[0]->type), " ", operand(0), " = ", operand(1));
      case Action::Assign: return concat(operand(0), " = ", operand(1));
      case Action::AtomicAnd: return concat("atomicAnd(", list(s.operands), ")");
      case Action::AtomicOr: return concat("atomicOr(", list(s.operands), ")");
      case Action::If: return concat("if (", operand(0), ")");
      case Action::For:
        if (s.operands[4]->bits != 0) extensions_.insert("GL_EXT_control_flow_attributes");
        return concat(s.operands[4]->bits != 0 ? "[[dont_unroll]] " : "", "for (uint ", operand(0),
                      " = ", operand(1), "; ", operand(0), " < ", nested(*s.operands[2], Op::Less),
                      "; ", operand(0), " += ", operand(3), ")");
      case Action::Return: return "return";
      case Action::Barrier: return "barrier()";
      default:
        return concat(s.action == Action::MatrixLoad ? "coopMatLoad(" : "coopMatStore(",
                      list(std::span(s.operands).first(4)), ", gl_CooperativeMatrixLayout",
                      s.operands[4]->bits != 0 ? "ColumnMajor)" : "RowMajor)");
    }
  }

  void block(const std::vector<Statement>& statements, size_t depth) {
    const std::string indent(2 * depth, ' ');
    for (const Statement& statement : statements) {
      text_ += indent + head(statement);
      if (statement.action == Action::If || statement.action == Action::For) {
        text_ += " {\n";
        block(statement.body, depth + 1);
        text_ += indent + "}\n";
      } else {
        text_ += ";\n";
      }
    }
  }

  std::string text_;
  std::set<std::string> extensions_;
  std::map<std::string, u32> addressed_;  ///< Those buffers' bindings.
};

}  // namespace

std::string print_glsl(const Kernel& kernel) { return Printer().print(kernel); }

}  // namespace anygemm::shader
