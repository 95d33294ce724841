#pragma once

#include "kernels/weights/cells.h"

namespace anygemm {

/// Turns a cell of any quantised format into elements that can be multiplied.
///
/// Floats lack the row's channel factor, which the epilogue applies, unless `whole` asks for it.
/// Bytes are the bare codes, signed and shifted to the top of the byte: the loop applies their
/// groups' scales, and 4-bit ones come in the order of byte_of_nibble_code().
class Decoder {
 public:
  Decoder(const Cells& cells, const Quantization& format, DType type, bool whole);

  shader::Values fetch(const Corner& corner) const;
  /// The words of each of the cell's rows.
  std::vector<shader::Values> decode(const shader::Values& fetched) const;

 private:
  /// A weight is (code - zero) * scale + offset. Those that the format lacks stay empty.
  struct Affine {
    shader::Value zero;
    std::optional<shader::Value> scale;
    std::optional<shader::Value> offset;
  };

  /// Of each row, from the loads that follow `next`.
  std::vector<Affine> affines(shader::Values::const_iterator& next,
                              const std::optional<shader::Value>& channels) const;
  shader::Values widen(DType type, const shader::Value& words) const;
  /// Codes k and k + 1 of a row, plus the number that comes with them.
  std::pair<shader::Value, float> codes(const shader::Values& words, const shader::Values& high,
                                        u32 row, u32 k) const;
  shader::Value weights(const shader::Value& codes, float excess, const Affine& even,
                        const Affine& odd) const;

  const Cells& cells_;
  Quantization format_;
  DType type_;
  bool whole_;
  u32 run_;             ///< The k within a cell that share all terms.
  shader::Type pair_;   ///< What weights are worked out in, two along k at a time.
  shader::Type terms_;  ///< What terms are combined in, two rows at a time.
};

}  // namespace anygemm
