#include "check/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace check {
namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  uint32_t infinity() const { return sign() - (1U << fraction_bits); }
};

bool is_float(ag_type type) { return type <= AG_BF16; }

FloatFormat format_of(ag_type type) {
  if (type == AG_F16) return {5, 10};
  return {8, type == AG_BF16 ? 7 : 23};
}

}  // namespace

double decode(ag_type type, const std::byte* element) {
  uint32_t bits = 0;
  std::memcpy(&bits, element, ag_type_size(type));
  if (type == AG_I8) return static_cast<int8_t>(bits);
  if (!is_float(type)) return static_cast<int32_t>(bits);

  const FloatFormat format = format_of(type);
  const uint32_t rest = bits & (format.sign() - 1);
  const int exponent = std::max(static_cast<int>(rest >> format.fraction_bits), 1);
  const uint32_t significand = rest - ((exponent - 1) << format.fraction_bits);
  double size = std::ldexp(significand, exponent - format.bias() - format.fraction_bits);
  if (rest >= format.infinity()) size = rest == format.infinity() ? INFINITY : NAN;
  return bits == rest ? size : -size;
}

void encode(ag_type type, double value, std::byte* element) {
  uint32_t bits = 0;
  if (!is_float(type)) {
    bits = static_cast<uint32_t>(std::llrint(value));
  } else if (const FloatFormat format = format_of(type); std::isnan(value)) {
    bits = format.sign() - 1;
  } else {
    const double size = std::min(std::abs(value), 0x1p200);
    const int exponent = std::max(std::ilogb(size), 1 - format.bias());
    const double rest = std::ldexp(exponent + format.bias() - 1, format.fraction_bits) +
                        std::nearbyint(std::ldexp(size, format.fraction_bits - exponent));
    bits = static_cast<uint32_t>(std::min<double>(rest, format.infinity())) |
           (std::signbit(value) ? format.sign() : 0);
  }
  std::memcpy(element, &bits, ag_type_size(type));
}

double ulp(ag_type type) {
  return is_float(type) ? std::ldexp(1.0, -format_of(type).fraction_bits) : 0;
}

double smallest_normal(ag_type type) {
  return is_float(type) ? std::ldexp(1.0, 1 - format_of(type).bias()) : 0;
}

}  // namespace check
