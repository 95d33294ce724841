#include "shader/printer.h"

#include <array>
#include <charconv>

#include "core/text.h"

namespace anygemm::shader {
namespace {

// In the order of Op, from Op::Add and from Op::Min.
constexpr std::array kOperators{"+", "-", "*", "/", "%",  "<<", ">>",
                                "&", "|", "^", "<", "<=", "==", "&&"};
constexpr std::array kFunctions{"min", "max", "abs", "exp", "fma"};

size_t distance(Op first, Op op) { return static_cast<size_t>(op) - static_cast<size_t>(first); }
bool is_operator(Op op) { return op >= Op::Add && op <= Op::And; }
bool is_sum(Op op) { return op == Op::Add || op == Op::Subtract; }
bool is_product(Op op) { return op >= Op::Multiply && op <= Op::Modulo; }

std::string hexadecimal(u32 number) {
  std::array<char, 8> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, 16).ptr};
}

}  // namespace

std::string literal(const Expr& constant) {
  const u32 bits = constant.bits;
  switch (constant.type.scalar) {
    case Scalar::Bool: return bits != 0 ? "true" : "false";
    case Scalar::I32: return concat(static_cast<int>(bits));
    case Scalar::U32:
      return bits < 0xFFFF ? concat(bits, "u") : concat("0x", hexadecimal(bits), "u");
    default: {
      const std::string text = concat(std::bit_cast<float>(bits));
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    }
  }
}

std::string Printer::expr(const Expr& e) {
  if (std::string text = own_syntax(e); !text.empty()) return text;
  if (is_operator(e.op)) {
    return concat(nested(*e.operands[0], e.op, true), " ", kOperators.at(distance(Op::Add, e.op)),
                  " ", nested(*e.operands[1], e.op));
  }
  switch (e.op) {
    case Op::Constant: return literal(e);
    case Op::Name: return e.name;
    case Op::Index: return subscript(e);
    case Op::Element: return concat(nested(*e.operands[0], e.op), "[", expr(*e.operands[1]), "]");
    case Op::Construct: return concat(type(e.type), "(", list(e.operands), ")");
    default: return concat(kFunctions.at(distance(Op::Min, e.op)), "(", list(e.operands), ")");
  }
}

std::string Printer::list(std::span<const ExprPtr> operands) {
  std::string text;
  for (const ExprPtr& operand : operands) text += concat(text.empty() ? "" : ", ", expr(*operand));
  return text;
}

std::string Printer::nested(const Expr& child, Op parent, bool on_left) {
  const bool plain = (!is_operator(child.op) && child.op != Op::Select) ||
                     (is_sum(parent) && (is_product(child.op) || (on_left && is_sum(child.op))));
  return plain ? expr(child) : concat("(", expr(child), ")");
}

std::string Printer::subscript(const Expr& e) {
  return concat(e.operands[0]->name, "[", nested(*e.operands[1], Op::Add, true),
                e.bits == 0 ? "" : concat(" + ", e.bits, "u"), "]");
}

std::string Printer::loop_control(const Statement& s) {
  const std::string& counter = s.operands[0]->name;
  return concat(counter, " = ", expr(*s.operands[1]), "; ", counter, " < ",
                nested(*s.operands[2], Op::Less), "; ", counter, " += ", expr(*s.operands[3]));
}

std::string Printer::block(const std::vector<Statement>& statements, size_t depth) {
  const std::string indent(2 * depth, ' ');
  std::string text;
  for (const Statement& statement : statements) {
    const bool has_body = statement.action == Action::If || statement.action == Action::For;
    text += indent + head(statement);
    text += has_body ? concat(" {\n", block(statement.body, depth + 1), indent, "}\n") : ";\n";
  }
  return text;
}

}  // namespace anygemm::shader
