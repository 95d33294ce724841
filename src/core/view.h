#pragma once

#include <array>
#include <string>

#include "core/dtype.h"

namespace anygemm {

constexpr u32 kMaxBatchRank = 6;

/// Kernels index with 32 bits, and tiles overhang a little.
constexpr u64 kMaxElements = (u64{1} << 31) - 1;

/// Hosts count with 64 bits, and cut larger tensors into pieces.
constexpr u64 kMaxSpan = u64{1} << 48;

/// An image, seen as a buffer: a texel holds four elements, and its rows and layers are a power of
/// two of texels apart. So views, loaders and the planner need know little of it.
struct Image {
  u32 dimensions = 0;  ///< 2 or 3; or 0 for a real buffer.
  u32 width_bits = 0;
  u32 height_bits = 0;
  bool in_rectangles = false;  ///< Whether runs of kRectangle's size fill it, and not whole rows.

  static constexpr Extent kRectangle{.m = 8, .n = 4};

  explicit operator bool() const { return dimensions > 0; }
  constexpr u32 width() const { return 1U << width_bits; }
  constexpr u32 height() const { return 1U << height_bits; }
  auto operator<=>(const Image&) const = default;
};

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

  Image image;

  View transposed() const;
  bool operator==(const View&) const = default;
};

/// A view together with its sizes.
struct SizedView {
  View view;
  u64 rows = 0;
  u64 columns = 0;
  Batch batch;

  /// Row-major, with no gaps.
  static SizedView dense(DType type, u64 rows, u64 columns, const Batch& batch);

  u64 bytes() const { return saturating_mul(span(), size_of(view.type)); }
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
