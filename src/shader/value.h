// Expressions of the kernel language. Building one emits nothing; see builder.h for statements.
#pragma once

#include <optional>

#include "shader/ir.h"

namespace anygemm::shader {

class Value {
 public:
  Value() = default;
  explicit Value(ExprPtr expr) : expr_(std::move(expr)) {}
  // Implicit, so that `index + 1` reads as it would in a shader. An integer constant takes the
  // type of the operand that it meets.
  Value(u32 constant);
  Value(int constant) : Value(static_cast<u32>(constant)) {}
  Value(float constant);

  const ExprPtr& expr() const { return expr_; }
  const Type& type() const { return expr_->type; }
  /// The value, if it is an unsigned or boolean constant.
  std::optional<u32> known() const;
  /// The value as the sum of something else and an unsigned constant, which may be 0.
  std::pair<Value, u32> split_constant() const;
  /// An element of a vector, or of this lane's share of a matrix. A scalar is its own element 0.
  Value operator[](const Value& index) const;

 private:
  ExprPtr expr_;
};

using Values = std::vector<Value>;

Value boolean(bool constant);
Value zero(Type type);
/// Converts or broadcasts one value, or gathers several into a vector.
Value make(Type type, const Values& parts);
Value cast(Type type, const Value& value);
/// The same 32 bits as another type.
Value bitcast(Type type, const Value& value);
/// Both values are evaluated, whatever the condition.
Value select(const Value& condition, const Value& if_true, const Value& if_false);

// Unsigned constants fold, so that guards and offsets that a kernel does not need vanish. Constant
// terms move to the outside of an index, where they become a load's immediate offset. Drivers
// cannot do that themselves, since they must allow for sums that wrap round; ours never do.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator%(const Value& a, const Value& b);
Value operator<<(const Value& a, const Value& b);
Value operator>>(const Value& a, const Value& b);
Value operator&(const Value& a, const Value& b);
Value operator|(const Value& a, const Value& b);
Value operator^(const Value& a, const Value& b);
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
Value operator&&(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);

/// `value`, with the promise that it is less than `limit`. That spares WebGPU its bounds checks.
Value below(u32 limit, const Value& value);
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
Value abs(const Value& x);
Value exp(const Value& x);
/// To the nearest integer, ties to even.
Value round(const Value& x);
Value fma(const Value& a, const Value& b, const Value& c);

/// Two f32 to and from the fp16 halves of a word. These need no fp16 support.
Value pack_halves(const Value& low, const Value& high);
Value unpack_halves(const Value& word);
/// The dot product of the four signed bytes of two words. Optional.
Value dot_bytes(const Value& a, const Value& b);

/// a b + c on matrices. Optional.
Value multiply_add(const Value& a, const Value& b, const Value& c);
/// How many elements of a matrix each lane holds. Optional, as is access to them.
Value lane_length(const Value& matrix);

}  // namespace anygemm::shader
