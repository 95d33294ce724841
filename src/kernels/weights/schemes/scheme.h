// The callers' weight formats. A scheme says what its tensors look like, and where each code and
// term lies in them. One packer and one decoder do the rest.
#pragma once

#include <array>

#include "kernels/schedule.h"
#include "kernels/spec.h"
#include "kernels/words.h"

namespace anygemm {

/// A scheme's tensors: values, scales and zero points.
enum class Tensor { Values, Scales, Zeros };
inline constexpr std::array kTensors{Tensor::Values, Tensor::Scales, Tensor::Zeros};
inline constexpr std::array kTensorPorts{Port::B, Port::A, Port::C};
inline constexpr std::array kTensorNames{"values", "scales", "zero_points"};

/// The caller's tensors, inside a kernel.
class Tensors {
 public:
  Tensors(const SourceSpec& spec, Tile tile) : spec_(spec), tile_(std::move(tile)) {}

  const SourceSpec& spec() const { return spec_; }
  /// A byte of a tensor of bytes, unsigned.
  shader::Value byte(const shader::Value& row, const shader::Value& column,
                     Tensor tensor = Tensor::Values) const;
  /// Nibble `half` of such a byte: 0 is the low one.
  shader::Value nibble(const shader::Value& row, const shader::Value& column,
                       const shader::Value& half, Tensor tensor = Tensor::Values) const;
  /// The fp16 number in two bytes of the values, as f32.
  shader::Value half(const shader::Value& row, const shader::Value& column) const;
  /// An element of a tensor of floats, as f32.
  shader::Value number(Tensor tensor, const shader::Value& row, const shader::Value& column) const;

 private:
  shader::Value bits(Tensor tensor, DType type, const shader::Value& row,
                     const shader::Value& column) const;

  SourceSpec spec_;
  Tile tile_;
};

struct Shape {
  u64 rows = 0;
  u64 columns = 0;
};

/// For each tensor, or nothing if the scheme has no such tensor.
using Shapes = std::array<std::optional<Shape>, kTensors.size()>;

struct Scheme {
  using Index = const shader::Value&;

  const char* name;
  bool grouped;  ///< Whether the caller chooses a group size.
  /// Throws if the scheme cannot hold such weights.
  Shapes (*shapes)(const SourceSpec&, u64 n, u64 k);
  Quantization (*format)(const SourceSpec&);
  /// The unsigned code of W[n, k]. Null if the values are whole bytes, read as they are.
  shader::Value (*code)(const Tensors&, Index n, Index k);
  /// A term of one of row n's groups, as f32. With no table of scales, Term::Scale is the row's.
  shader::Value (*term)(const Tensors&, Term, Index n, Index group);
};

extern const Scheme kPlain, kQ4gsw, kQ8csw, kQcs4w, kNBits4, kNBits8;
extern const Scheme kQ4_0, kQ8_0, kQ4_K, kQ5_K, kQ6_K, kMxfp4;

/// In the order of the C ABI's ag_scheme.
inline constexpr std::array kSchemes{&kPlain, &kQ4gsw, &kQ8csw, &kQcs4w, &kNBits4, &kNBits8,
                                     &kQ4_0,  &kQ8_0,  &kQ4_K,  &kQ5_K,  &kQ6_K,   &kMxfp4};

inline const Scheme& scheme_of(const SourceSpec& spec) { return *kSchemes.at(spec.scheme); }

/// What a source becomes.
WeightFormat packed_format(const SourceSpec& spec, u32 n, u32 k, u32 count);

}  // namespace anygemm
