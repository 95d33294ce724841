// How packed weights W[n, k] lie in memory. The layout is the same on every device and route.
//
// A cell is 4 consecutive n by 8 consecutive k: what one lane reads at once. A block is 32 by 32,
// or 32 cells. A cell's rows are cut into 16-byte planes, and a block stores each plane of its 32
// cells side by side, so a subgroup's loads are contiguous. The blocks of 32 rows follow one
// another along k, and both axes are padded to whole blocks with zeros.
//
// Quantised weights go on with each row's channel factor, each row's sum, the high bits of 5- and
// 6-bit codes by cell, and then each table as [block of rows][group][row].
#pragma once

#include "core/view.h"
#include "core/weight_format.h"
#include "kernels/operands/patch.h"

namespace anygemm {

constexpr PatchShape kCell{4, 8};
constexpr PatchShape kBlock{32, 32};
constexpr u32 kCellsInBlock = 32;
constexpr u32 kVectorBytes = 16;
/// In an image, each vector is a texel. Its rows are as long as every device allows. GPUs keep
/// texels in small rectangles, so each plane of a block is one too: 4 wide and 8 high.
constexpr Image kWeightsImage{.dimensions = 2, .width_bits = 12, .in_rectangles = true};

/// The nibble of a word that holds the low bits of code k. One mask then frees two neighbours
/// into the halves of a word, as matrix units take them.
constexpr u32 nibble_of(u32 k) { return k / 2 + k % 2 * 4; }

/// Where code k ends up among eight, when two masks free the same nibbles into bytes.
constexpr u32 byte_of_nibble_code(u32 k) { return nibble_of(k) / 2 + nibble_of(k) % 2 * 4; }

/// The first of a code's high bits in its cell's high words, counting through them all.
constexpr u32 high_bit_of(u32 row, u32 k, u32 high_bits) {
  const u32 place = (row * kCell.depth + k) / 2 * high_bits;
  return place / 16 * 32 + place % 16 + k % 2 * 16;
}

/// Offsets in one matrix, in vectors. `Size` is a number on the host, or a value in a kernel.
template <class Size>
class Layout {
 public:
  Layout(const WeightFormat& format, const Size& n, const Size& k)
      : format_(format),
        n_blocks_(ceil_div(n, kBlock.outer)),
        k_blocks_(ceil_div(k, kBlock.depth)) {}

  Size padded_n() const { return n_blocks_ * kBlock.outer; }
  Size padded_k() const { return k_blocks_ * kBlock.depth; }
  /// Words in one row of a cell. It is also the planes in a cell.
  u32 row_words() const {
    if (format_.quantization && format_.quantization->bits < 8) return 1;
    return kCell.depth / per_word(format_.type);
  }
  u32 high_bits() const { return format_.quantization ? format_.quantization->bits % 4 : 0; }
  Size groups(const Table& table) const { return ceil_div(padded_k(), table.group); }

  // The index of a cell's first plane, of `planes`, is the sum of these two. Its next plane is
  // kCellsInBlock further.
  Size to_row(const Size& n, u32 planes) const {
    return n / kBlock.outer * (k_blocks_ * (planes * kCellsInBlock)) +
           n % kBlock.outer / kCell.outer * (kBlock.depth / kCell.depth);
  }
  static Size to_depth(const Size& k, u32 planes) {
    return k / kBlock.depth * (planes * kCellsInBlock) + k % kBlock.depth / kCell.depth;
  }
  /// Counts the four values of a cell's rows as one.
  Size in_table(const Table& table, const Size& n, const Size& group) const {
    constexpr u32 kQuads = kBlock.outer / kCell.outer;
    return (n / kBlock.outer * groups(table) + group) * kQuads + n / kCell.outer % kQuads;
  }

  Size channels() const { return n_blocks_ * k_blocks_ * (kCellsInBlock * row_words()); }
  Size sums() const { return channels() + padded_n() / 4; }
  Size high_words() const { return sums() + padded_n() / 4; }
  Size table(Term term) const { return after_tables(static_cast<size_t>(term)); }
  Size size() const { return format_.quantization ? after_tables(kTerms.size()) : channels(); }

 private:
  Size after_tables(size_t count) const {
    Size end = high_words() + n_blocks_ * k_blocks_ * (kCellsInBlock * high_bits() / 4);
    for (size_t i = 0; i < count; ++i) {
      if (const std::optional<Table>& table = format_.quantization->tables.at(i)) {
        end =
            end + n_blocks_ * groups(*table) * (kBlock.outer * size_of(table->type) / kVectorBytes);
      }
    }
    return end;
  }

  WeightFormat format_;
  Size n_blocks_;
  Size k_blocks_;
};

inline u64 matrix_vectors(const WeightFormat& format) {
  return Layout<u64>(format, format.n, format.k).size();
}

inline u64 packed_bytes(const WeightFormat& format) {
  return saturating_mul(saturating_mul(matrix_vectors(format), kVectorBytes), format.count);
}

}  // namespace anygemm
