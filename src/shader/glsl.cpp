#include "shader/glsl.h"

#include <array>
#include <map>

#include "core/text.h"
#include "shader/printer.h"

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

constexpr std::array kBuiltins{"gl_LocalInvocationIndex", "gl_WorkGroupID.x", "gl_WorkGroupID.z",
                               "gl_SubgroupID", "gl_SubgroupInvocationID"};

class GlslPrinter final : Printer {
 public:
  std::string print(const Kernel& kernel) {
    declarations(kernel);
    text_ += concat("\nvoid main() {\n", block(kernel.body), "}\n");
    if (kernel.uses_subgroups) extensions_.insert("GL_KHR_shader_subgroup_basic");

    std::string header = "#version 450\n";
    for (const std::string& name : extensions_) {
      header += concat("#extension ", name, " : require\n");
    }
    return concat(header, "\n", text_);
  }

 private:
  void declare_image(const BufferDecl& buffer) {
    const auto [dimensions, component] = buffer.image;
    const char* prefix = component == Scalar::U32 ? "u" : "";
    const char* format = component == Scalar::U32   ? "32ui"
                         : component == Scalar::F32 ? "32f"
                                                    : "16f";
    images_.insert(buffer.name);
    if (!buffer.writable) extensions_.insert("GL_EXT_samplerless_texture_functions");
    text_ +=
        concat("layout(binding = ", buffer.binding,
               buffer.writable ? concat(", rgba", format, ") writeonly") : ")", " uniform ", prefix,
               buffer.writable ? "image" : "texture", dimensions, "D ", buffer.name, ";\n");
  }

  bool is_texel(const Expr& e) const {
    return e.op == Op::Index && images_.contains(e.operands[0]->name);
  }

  /// The first two arguments of a call that reaches a texel.
  std::string texel(const Expr& e) {
    const Expr& at = *e.operands[1];
    return concat(e.operands[0]->name, ", ivec", at.type.columns, "(", expr(at), ")");
  }

  void declarations(const Kernel& kernel) {
    text_ += concat("layout(local_size_x = ", kernel.invocations, ") in;\n");
    std::string constants;
    for (const u32 binding : kernel.addressed_bindings()) {
      constants += concat("  uint64_t address", binding, ";\n");
    }
    for (const BufferDecl& buffer : kernel.buffers) {
      const std::string element = type(buffer.element);
      const char* access = buffer.writable ? "" : "readonly ";
      if (buffer.image.dimensions > 0) {
        declare_image(buffer);
      } else if (buffer.by_address) {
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

  std::string type(const Type& type) override {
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

  std::string through_pointer(const Expr& e) {
    const std::string& array = e.operands[0]->name;
    const u32 size = e.type.bytes();
    return concat(array, "_at(params.address", addressed_[array], " + uint64_t(",
                  nested(*e.operands[1], Op::Multiply), " * ", size, "u)",
                  e.bits == 0 ? "" : concat(" + ", e.bits * size, "u"), ").value");
  }

  std::string own_syntax(const Expr& e) override {
    const auto operand = [&](size_t i) -> const Expr& { return *e.operands.at(i); };
    const auto call = [&](const char* name) { return concat(name, "(", list(e.operands), ")"); };
    switch (e.op) {
      case Op::Builtin: return kBuiltins.at(e.bits);
      case Op::Index:
        if (is_texel(e)) return concat("texelFetch(", texel(e), ", 0)");
        return addressed_.contains(operand(0).name) ? through_pointer(e) : "";
      case Op::Bitcast: return bitcast(e.type, operand(0));
      case Op::Select:
        return concat(nested(operand(0), e.op), " ? ", nested(operand(1), e.op), " : ",
                      nested(operand(2), e.op));
      case Op::Below: return nested(operand(0), e.op);
      case Op::Round: return call("roundEven");
      case Op::PackHalves: return call("packHalf2x16");
      case Op::UnpackHalves: return call("unpackHalf2x16");
      case Op::DotBytes:
        extensions_.insert("GL_EXT_integer_dot_product");
        return concat("dotPacked4x8EXT(int(", expr(operand(0)), "), int(", expr(operand(1)), "))");
      case Op::MatrixMultiplyAdd: return call("coopMatMulAdd");
      case Op::MatrixLength: return concat("uint(", expr(operand(0)), ".length())");
      default: return {};
    }
  }

  std::string head(const Statement& s) override {
    const auto operand = [&](size_t i) { return expr(*s.operands.at(i)); };
    switch (s.action) {
      case Action::Let:
      case Action::Declare:
        return concat(type(s.operands[0]->type), " ", operand(0),
                      s.operands.size() > 1 ? concat(" = ", operand(1)) : "");
      case Action::Precise:
        return concat("precise ", type(s.operands[0]->type), " ", operand(0), " = ", operand(1));
      case Action::Assign:
        if (is_texel(*s.operands[0])) {
          return concat("imageStore(", texel(*s.operands[0]), ", ", operand(1), ")");
        }
        return concat(operand(0), " = ", operand(1));
      case Action::Increment:
        return concat("uint ", operand(0), " = atomicAdd(", operand(1), ", 1u)");
      case Action::AtomicAnd: return concat("atomicAnd(", list(s.operands), ")");
      case Action::AtomicOr: return concat("atomicOr(", list(s.operands), ")");
      case Action::If: return concat("if (", operand(0), ")");
      case Action::For:
        if (s.operands[4]->bits != 0) extensions_.insert("GL_EXT_control_flow_attributes");
        return concat(s.operands[4]->bits != 0 ? "[[dont_unroll]] " : "", "for (uint ",
                      loop_control(s), ")");
      case Action::Break: return "break";
      case Action::Return: return "return";
      case Action::Barrier: return "barrier()";
      default:
        return concat(s.action == Action::MatrixLoad ? "coopMatLoad(" : "coopMatStore(",
                      list(std::span(s.operands).first(4)), ", gl_CooperativeMatrixLayout",
                      s.operands[4]->bits != 0 ? "ColumnMajor)" : "RowMajor)");
    }
  }

  std::string text_;
  std::set<std::string> extensions_;
  std::set<std::string> images_;
  std::map<std::string, u32> addressed_;  ///< Those buffers' bindings.
};

}  // namespace

std::string print_glsl(const Kernel& kernel) { return GlslPrinter().print(kernel); }

}  // namespace anygemm::shader
