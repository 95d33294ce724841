#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace anygemm {

using std::size_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T, class U>
constexpr T ceil_div(const T& value, U divisor) {
  return (value + (divisor - 1)) / divisor;
}

template <class T, class U>
constexpr T round_up(const T& value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

constexpr u32 log2_of(u32 power_of_two) { return std::countr_zero(power_of_two); }

// Sizes from callers saturate instead of wrapping, so that a limit check catches overflow too.
constexpr u64 kSaturated = std::numeric_limits<u64>::max();

constexpr u64 saturating_add(u64 a, u64 b) { return a > kSaturated - b ? kSaturated : a + b; }

constexpr u64 saturating_mul(u64 a, u64 b) {
  return b != 0 && a > kSaturated / b ? kSaturated : a * b;
}

/// A size along each axis of a product: rows, columns and depth.
struct Extent {
  u32 m = 1;
  u32 n = 1;
  u32 k = 1;

  u32 volume() const { return m * n * k; }
  auto operator<=>(const Extent&) const = default;
};

}  // namespace anygemm
