// Elements of any type, packed in 32-bit words. Kernels move data only as words, so they need no
// 8- or 16-bit type to handle it.
#pragma once

#include "core/caps.h"
#include "shader/builder.h"

namespace anygemm {

/// The type that arithmetic on such elements uses: f32 or i32.
shader::Type wide_type(DType type);
/// The shader's own type for such elements. It may be an optional one.
shader::Scalar native_scalar(DType type);
/// The type of one of a unit's three matrices.
shader::Type matrix_type(const MatrixUnit& unit, shader::MatrixUse use);
/// A vector of `count` words.
constexpr shader::Type word_vector(u32 count) { return {shader::Scalar::U32, count}; }

/// Goes by the bits, since compilers may assume that floats are never NaN.
shader::Value is_nan(const shader::Value& x);

/// The words of each vector, one after another.
shader::Values flatten(const shader::Values& vectors);

/// The element at `position` in a word, widened.
shader::Value unpack(DType type, const shader::Value& word, const shader::Value& position);
/// The first `count` elements of some words, widened.
shader::Values unpack_all(DType type, const shader::Values& words, u32 count);
/// Rounds wide values into words. The rest of a last, partial word is zero.
shader::Values pack_all(DType type, const shader::Values& values);

/// The bits of the element at `position` in a word, at the bottom of a word of their own.
shader::Value field_of(DType type, const shader::Value& word, const shader::Value& position);
/// The word that starts `shift` bits into two neighbours. It evaluates `shift` twice.
shader::Value funnel(const shader::Value& low, const shader::Value& high,
                     const shader::Value& shift);

/// An element's place in some packed words.
struct Field {
  const shader::Values& words;
  u32 index;
};

/// One word of the given elements, moved bit for bit.
shader::Value gather(DType type, const std::vector<Field>& fields);

/// Element `index` of an array of words, widened.
template <class Words>
shader::Value load_element(const Words& words, DType type, const shader::Value& index) {
  const shader::Value at = per_word(type) > 1 ? shader::let("element", index) : index;
  return unpack(type, words.load(at / per_word(type)), at % per_word(type));
}

/// Values that a loop carries into its next step.
class Registers {
 public:
  Registers(std::string_view name, const shader::Values& initial);

  shader::Values get() const { return {variables_.begin(), variables_.end()}; }
  /// Their values now, which a later set() does not change.
  shader::Values snapshot() const;
  void set(const shader::Values& values) const;

 private:
  std::vector<shader::Var> variables_;
};

/// Sets registers, and declares them the first time, which must be before the loop.
void carry(std::optional<Registers>& registers, std::string_view name,
           const shader::Values& values);

}  // namespace anygemm
