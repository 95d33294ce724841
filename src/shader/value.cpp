#include "shader/value.h"

#include <algorithm>

#include "core/error.h"

namespace anygemm::shader {
namespace {

u32 alignment_of(const Expr& e) {
  constexpr u32 kMost = 1 << 15;  // Its square fits in a word.
  const auto of = [&](size_t operand) { return e.operands[operand]->alignment; };
  switch (e.op) {
    case Op::Constant: return 1U << std::countr_zero(e.bits | kMost);
    case Op::Add: return std::min(of(0), of(1));
    case Op::Multiply: return std::min(of(0) * of(1), kMost);
    case Op::ShiftLeft:
      return 1U << std::countr_zero((of(0) << Value(e.operands[1]).known().value_or(0)) | kMost);
    default: return 1;
  }
}

Value finished(Expr expr) {
  expr.alignment = alignment_of(expr);
  return Value(std::make_shared<const Expr>(std::move(expr)));
}

Value node(Op op, Type type, const Values& operands) {
  Expr expr{.op = op, .type = type};
  for (const Value& operand : operands) expr.operands.push_back(operand.expr());
  return finished(std::move(expr));
}

Value constant(Type type, u32 bits) {
  return finished({.op = Op::Constant, .type = type, .bits = bits});
}

/// Gives an integer literal the signedness of its partner.
Value matched(const Value& value, const Value& partner) {
  const std::optional<u32> literal = value.known();
  return literal && partner.type() == kI32 ? constant(kI32, *literal) : value;
}

u32 evaluate(Op op, u32 a, u32 b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Modulo: return a % b;
    case Op::ShiftLeft: return a << b;
    case Op::ShiftRight: return a >> b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::Less: return a < b ? 1 : 0;
    case Op::LessEqual: return a <= b ? 1 : 0;
    case Op::Equal: return a == b ? 1 : 0;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    default: return a & b;
  }
}

/// The result of `x op literal`, if the literal alone decides it.
std::optional<Value> shortcut(Op op, const Value& x, u32 literal) {
  const auto one_of = [&](std::initializer_list<Op> ops) { return std::ranges::count(ops, op); };
  if (literal == 0) {
    if (one_of({Op::Add, Op::Subtract, Op::ShiftLeft, Op::ShiftRight, Op::BitOr, Op::BitXor})) {
      return x;
    }
    if (one_of({Op::Multiply, Op::BitAnd, Op::And, Op::Min}) && x.type() != kI32) {
      return zero(x.type());
    }
  }
  if (literal == 1) {
    if (one_of({Op::Multiply, Op::Divide, Op::And})) return x;
    if (op == Op::Modulo) return zero(x.type());
  }
  return std::nullopt;
}

/// `a op b` with its operands' constant terms on the outside, if there are any to move.
std::optional<Value> constant_last(Op op, const Value& a, const Value& b) {
  const auto [x, x_term] = a.split_constant();
  const auto [y, y_term] = b.split_constant();
  const std::optional<u32> literal = b.known();
  if (x_term == 0 && y_term == 0) return std::nullopt;
  if (op == Op::Add) return literal ? x + (x_term + *literal) : (x + y) + (x_term + y_term);
  if (!literal) return std::nullopt;
  if (op == Op::Multiply) return x * b + x_term * *literal;
  if (op != Op::Divide && op != Op::Modulo) return std::nullopt;
  if (x_term % *literal == 0) return op == Op::Divide ? x / b + x_term / *literal : x % b;
  // The part of the term below what divides both x and the divisor can cause no carry.
  const u32 low = x_term % std::min(x.expr()->alignment, b.expr()->alignment);
  if (low == 0) return std::nullopt;
  const Value rounded = x + (x_term - low);
  return op == Op::Divide ? rounded / b : rounded % b + low;
}

Value binary(Op op, const Value& a, const Value& b) {
  const bool compares = op == Op::Less || op == Op::LessEqual || op == Op::Equal;
  const bool commutes = op == Op::Add || op == Op::Multiply || op == Op::BitOr || op == Op::And;
  const std::optional<u32> left = a.known();
  const std::optional<u32> right = b.known();
  if (left && right) return constant(compares ? kBool : a.type(), evaluate(op, *left, *right));
  if (left && commutes) return binary(op, b, a);
  if (const auto result = right ? shortcut(op, a, *right) : std::nullopt) return *result;
  if (const auto result = constant_last(op, a, b)) return *result;

  const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
  const Value x = matched(a, b);
  const Value y = shifts ? b : matched(b, a);
  ensure(shifts || x.type() == y.type(), "the operands of an operator have one type");
  return node(op, compares ? kBool : x.type(), {x, y});
}

}  // namespace

Value::Value(u32 constant) : Value(shader::constant(kU32, constant)) {}
Value::Value(float constant) : Value(shader::constant(kF32, std::bit_cast<u32>(constant))) {}

std::optional<u32> Value::known() const {
  if (expr_->op == Op::Constant && (type() == kU32 || type() == kBool)) return expr_->bits;
  return std::nullopt;
}

std::pair<Value, u32> Value::split_constant() const {
  const auto term = expr_->op == Op::Add ? Value(expr_->operands[1]).known() : std::nullopt;
  return {term ? Value(expr_->operands[0]) : *this, term.value_or(0)};
}

Value Value::operator[](const Value& index) const {
  if (type().columns == 1) return *this;
  return node(Op::Element, {type().scalar}, {*this, index});
}

Value boolean(bool constant) { return shader::constant(kBool, constant ? 1 : 0); }

Value zero(Type type) {
  if (type.columns == 1 && type.scalar <= Scalar::F32) return constant(type, 0);
  return node(Op::Construct, type, {0});
}

Value make(Type type, const Values& parts) {
  if (parts.size() == 1 && parts[0].type() == type) return parts[0];
  return node(Op::Construct, type, parts);
}

Value cast(Type type, const Value& value) { return make(type, {value}); }

Value bitcast(Type type, const Value& value) {
  if (value.type() == type) return value;
  if (value.expr()->op == Op::Bitcast) {
    const Value original(value.expr()->operands[0]);
    if (original.type() == type || original.type() == kU32) return bitcast(type, original);
  }
  ensure(type == kU32 || value.type() == kU32, "a bitcast is to or from a word");
  return node(Op::Bitcast, type, {value});
}

Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  const Value a = matched(if_true, if_false);
  const Value b = matched(if_false, if_true);
  ensure(condition.type() == kBool && a.type() == b.type(), "select has matching types");
  if (const std::optional<u32> known = condition.known()) return *known != 0 ? a : b;
  return node(Op::Select, a.type(), {condition, a, b});
}

Value operator+(const Value& a, const Value& b) { return binary(Op::Add, a, b); }
Value operator-(const Value& a, const Value& b) { return binary(Op::Subtract, a, b); }
Value operator*(const Value& a, const Value& b) { return binary(Op::Multiply, a, b); }
Value operator/(const Value& a, const Value& b) { return binary(Op::Divide, a, b); }
Value operator%(const Value& a, const Value& b) { return binary(Op::Modulo, a, b); }
Value operator<<(const Value& a, const Value& b) { return binary(Op::ShiftLeft, a, b); }
Value operator>>(const Value& a, const Value& b) { return binary(Op::ShiftRight, a, b); }
Value operator&(const Value& a, const Value& b) { return binary(Op::BitAnd, a, b); }
Value operator|(const Value& a, const Value& b) { return binary(Op::BitOr, a, b); }
Value operator^(const Value& a, const Value& b) { return binary(Op::BitXor, a, b); }
Value operator<(const Value& a, const Value& b) { return binary(Op::Less, a, b); }
Value operator<=(const Value& a, const Value& b) { return binary(Op::LessEqual, a, b); }
Value operator&&(const Value& a, const Value& b) { return binary(Op::And, a, b); }
Value equal(const Value& a, const Value& b) { return binary(Op::Equal, a, b); }

Value below(u32 limit, const Value& value) { return node(Op::Below, kU32, {value, limit}); }
Value min(const Value& a, const Value& b) { return binary(Op::Min, a, b); }
Value max(const Value& a, const Value& b) { return binary(Op::Max, a, b); }
Value abs(const Value& x) { return node(Op::Abs, x.type(), {x}); }
Value exp(const Value& x) { return node(Op::Exp, x.type(), {x}); }
Value round(const Value& x) { return node(Op::Round, x.type(), {x}); }

Value fma(const Value& a, const Value& b, const Value& c) {
  ensure(a.type() == b.type() && a.type() == c.type(), "the operands of fma have one type");
  return node(Op::Fma, a.type(), {a, b, c});
}

Value pack_halves(const Value& low, const Value& high) {
  return node(Op::PackHalves, kU32, {make({Scalar::F32, 2}, {low, high})});
}

Value unpack_halves(const Value& word) { return node(Op::UnpackHalves, {Scalar::F32, 2}, {word}); }

Value dot_bytes(const Value& a, const Value& b) {
  return node(Op::DotBytes, kI32, {bitcast(kU32, a), bitcast(kU32, b)});
}

Value multiply_add(const Value& a, const Value& b, const Value& c) {
  return node(Op::MatrixMultiplyAdd, c.type(), {a, b, c});
}

Value lane_length(const Value& matrix) { return node(Op::MatrixLength, kU32, {matrix}); }

}  // namespace anygemm::shader
