#pragma once

#include <functional>
#include <vector>

#include "anygemm/anygemm.hpp"
#include "check/random.h"

namespace check {

/// An element of a batch of matrices. `batch` counts through all batch dimensions, row-major.
struct Index {
  uint64_t batch = 0;
  uint64_t row = 0;
  uint64_t column = 0;
};

using Formula = std::function<double(const Index&)>;

/// Where matrix `batch` starts, given each batch dimension's size and stride.
uint64_t batch_offset(std::span<const uint64_t> sizes, const ag_matrix& layout, uint64_t batch);

/// A buffer's bytes on the host, and the matrices in them. All bytes start as 0xFF, which is a
/// NaN in every float type, so a stray read spoils the result and a stray write shows.
class HostMatrix {
 public:
  HostMatrix() = default;
  /// With a `margin` of 0, the bytes end with the last element's word.
  HostMatrix(const ag_matrix& layout, uint64_t rows, uint64_t columns, std::vector<uint64_t> batch,
             uint64_t margin);

  const ag_matrix& layout() const { return layout_; }
  std::vector<std::byte>& bytes() { return bytes_; }
  const std::vector<std::byte>& bytes() const { return bytes_; }

  uint64_t size() const;
  /// The index of the element that comes at `position` in row-major order.
  Index index_at(uint64_t position) const;
  double get(const Index& index) const;
  std::vector<double> row(Index first) const;

  void set(const Index& index, double value);
  void fill(const Formula& formula);
  /// Floats are from half of `size` to all of it, with either sign. Bytes are anything.
  void fill(Random& random, double size = 1);
  /// Whether every byte outside the elements is still 0xFF.
  bool surroundings_intact() const;

 private:
  uint64_t address(const Index& index) const;
  template <class Visit>
  void for_each(const Visit& visit) const;

  ag_matrix layout_{};
  uint64_t rows_ = 0;
  uint64_t columns_ = 0;
  std::vector<uint64_t> batch_;
  std::vector<std::byte> bytes_;
};

}  // namespace check
