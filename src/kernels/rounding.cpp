#include "kernels/rounding.h"

#include "shader/builder.h"

namespace anygemm {

using namespace shader;

Value exact_quotient(const Value& a, const Value& b) {
  const auto exponent = [](const Value& x) { return (bitcast(kU32, x) >> 23) & 0xFF; };
  const auto significand = [](const Value& x) { return (bitcast(kU32, x) & 0x7FFFFF) | 0x800000; };
  const auto normal = [](const Value& biased) { return 0 < biased && biased < 255; };

  // Long division of the significands, to one bit more than fits. A quotient is never a tie.
  const Value divisor = let("divisor", significand(b));
  const Value borrow = let("borrow", select(significand(a) < divisor, 1, 0));
  Value rest = (significand(a) << borrow) - divisor;
  Value digits = 1;
  for (u32 i = 0; i < 3; ++i) {
    rest = let("rest", rest << 8);
    digits = (digits << 8) | (rest / divisor);
    rest = rest % divisor;
  }
  const Value scale = let("scale", (exponent(a) | 256) - exponent(b) - borrow - 129);
  const Value sign = (bitcast(kU32, a) ^ bitcast(kU32, b)) & 0x80000000;
  const Value bits = sign | (((scale - 1) << 23) + ((digits + 1) >> 1));
  return let("quotient", select(normal(exponent(a)) && normal(exponent(b)) && normal(scale),
                                bitcast(kF32, bits), a / b));
}

Value to_code(const Value& value, const Value& zero_point, int lowest, int highest) {
  const Value code = round(value) + cast(kF32, zero_point);
  const Value clamped = min(max(code, static_cast<float>(lowest)), static_cast<float>(highest));
  // Adding a small integer to this float adds it to the bits, which is quicker than converting.
  constexpr float kUnitPlace = 0x1.8p23F;
  return let("code",
             bitcast(kI32, bitcast(kU32, clamped + kUnitPlace) - std::bit_cast<u32>(kUnitPlace)));
}

Value to_byte(DType type, const Value& value, const Value& zero_point) {
  return to_code(value, zero_point, lowest_of(type), lowest_of(type) + 255);
}

}  // namespace anygemm
