#pragma once

#include <array>
#include <string>

#include "core/dtype.h"

namespace anygemm {

constexpr u32 kMaxBatchRank = 6;

/// Kernels index with 32 bits, and tiles overhang a little.
constexpr u64 kMaxElements = (u64{1} << 31) - 1;

/// The leading dimensions that a product repeats over, outermost first.
struct Batch {
  u32 rank = 0;
  std::array<u64, kMaxBatchRank> size{};

  u64 count() const;
};

/// How a batch of matrices lies in a buffer. Offsets and strides count elements.
struct View {
  DType type = DType::F32;
  u64 offset = 0;
  u64 row_stride = 0;
  u64 column_stride = 0;
  std::array<u64, kMaxBatchRank> batch_stride{};

  View transposed() const;
  bool operator==(const View&) const = default;
};

/// A view together with its sizes.
struct SizedView {
  View view;
  u64 rows = 0;
  u64 columns = 0;
  Batch batch;

  /// Elements from the first to one past the last; 0 if there are none. Saturates.
  u64 span() const;
  /// Whether two of its elements could share an address.
  bool overlaps_itself() const;
  /// Whether consecutive columns are adjacent in memory.
  bool row_major() const { return view.column_stride == 1 || (columns <= 1 && !column_run()); }
  /// Whether every run of `count` columns that starts at a multiple of it is whole and aligned.
  bool has_aligned_runs(u64 count) const;
  SizedView transposed() const { return {view.transposed(), columns, rows, batch}; }
  std::string describe() const;

 private:
  bool column_run() const { return rows > 1 && view.row_stride == 1; }
};

}  // namespace anygemm
