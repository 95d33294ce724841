#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/dtype.h"

namespace anygemm {

/// The numbers besides codes that quantised weights may have. With those that a format lacks
/// left out,  W = channel * (Scale * SuperScale * (code - Zero) - Min * SuperMin).
enum class Term { Scale, SuperScale, Zero, Min, SuperMin };
inline constexpr std::array kTerms{Term::Scale, Term::SuperScale, Term::Zero, Term::Min,
                                   Term::SuperMin};

/// One term's values: one for each row and each `group` of consecutive k.
struct Table {
  DType type = DType::F16;
  u32 group = 1;

  auto operator<=>(const Table&) const = default;
};

/// What every caller's scheme becomes when it is packed.
struct Quantization {
  u32 bits = 8;        ///< 4, 5, 6 or 8.
  u32 centre = 128;    ///< The code for 0, if there is no table of zeros.
  bool fp4 = false;    ///< Codes are E2M1 floats, doubled to make them whole.
  bool scaled = true;  ///< False for plain integers, whose channel factor is 1.
  std::array<std::optional<Table>, kTerms.size()> tables;

  const std::optional<Table>& table(Term term) const {
    return tables.at(static_cast<size_t>(term));
  }
  Quantization& with(Term term, DType type, u32 group);
  /// The k that share a scale, or 0 if a whole row does.
  u32 group() const { return table(Term::Scale) ? table(Term::Scale)->group : 0; }
  /// Whether codes can be multiplied as signed bytes, with only a scale left to apply.
  bool multiplies_as_bytes() const;

  auto operator<=>(const Quantization&) const = default;
};

/// What a set of packed weights holds: `count` matrices W[n, k].
struct WeightFormat {
  DType type = DType::F16;  ///< I8 for codes, or U8 for plain integers that were unsigned.
  u32 n = 0;
  u32 k = 0;
  u32 count = 1;
  std::optional<Quantization> quantization;

  bool gated = false;  ///< Even rows are a gate's, and odd ones those that it multiplies.
  bool in_image = false;

  u32 group() const { return quantization ? quantization->group() : 0; }
  /// For kernels that take their sizes as parameters.
  WeightFormat without_sizes() const { return {type, 0, 0, 1, quantization, gated, in_image}; }

  auto operator<=>(const WeightFormat&) const = default;
};

/// The format that keeps elements as they are.
WeightFormat plain_format(DType type, u32 n, u32 k, u32 count);

std::string describe(const WeightFormat& format);

}  // namespace anygemm
