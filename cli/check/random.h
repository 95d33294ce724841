#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace check {

/// SplitMix64. Unlike the standard distributions, it gives the same cases on every platform.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  uint64_t between(uint64_t low, uint64_t high) { return low + next() % (high - low + 1); }
  bool one_in(uint64_t n) { return next() % n == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[next() % choices.size()];
  }

  /// From 0.5 to 1 in size, so that no term of a sum is too small to be missed.
  double term() {
    const double size = 0.5 + static_cast<double>(next() >> 11) * 0x1p-54;
    return one_in(2) ? size : -size;
  }

 private:
  uint64_t state_;
};

}  // namespace check
