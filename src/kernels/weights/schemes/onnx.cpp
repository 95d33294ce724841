// ONNX Runtime's MatMulNBits: unsigned codes in blocks, of which the last is stored whole.
#include "core/error.h"
#include "kernels/weights/schemes/scheme.h"

namespace anygemm {

using namespace shader;

namespace {

using Index = Scheme::Index;

/// Codes and integer zero points are packed alike.
template <u32 kBits>
Value field(const Tensors& tensors, Tensor tensor, Index n, Index i) {
  return kBits == 4 ? tensors.nibble(n, i / 2, i % 2, tensor) : tensors.byte(n, i, tensor);
}

template <u32 kBits>
constexpr Scheme n_bits(const char* name) {
  return {.name = name,
          .grouped = true,
          .shapes =
              [](const SourceSpec& spec, u64 n, u64 k) {
                require(spec.group >= 16 && std::has_single_bit(spec.group),
                        "MatMulNBits needs a block size that is a power of two from 16 up, not ",
                        spec.group);
                const u64 blocks = ceil_div(k, spec.group);
                Shapes shapes{Shape{n, blocks * spec.group * kBits / 8}, Shape{n, blocks}};
                if (spec.zeros) {
                  shapes[2] =
                      Shape{n, is_float(*spec.zeros) ? blocks : ceil_div(blocks * kBits, 8)};
                }
                return shapes;
              },
          .format =
              [](const SourceSpec& spec) {
                Quantization format{.bits = kBits, .centre = 1U << (kBits - 1)};
                if (spec.zeros) format.with(Term::Zero, *spec.zeros, spec.group);
                return format.with(Term::Scale, *spec.scales, spec.group);
              },
          .code = [](const Tensors& tensors, Index n,
                     Index k) { return field<kBits>(tensors, Tensor::Values, n, k); },
          .term =
              [](const Tensors& tensors, Term term, Index n, Index group) {
                if (term == Term::Scale) return tensors.number(Tensor::Scales, n, group);
                if (is_float(*tensors.spec().zeros)) return tensors.number(Tensor::Zeros, n, group);
                return cast(kF32, field<kBits>(tensors, Tensor::Zeros, n, group));
              }};
}

}  // namespace

const Scheme kNBits4 = n_bits<4>("nbits4");
const Scheme kNBits8 = n_bits<8>("nbits8");

}  // namespace anygemm
