// GGUF's schemes. Each row is a run of blocks, which hold their own scales.
#include "core/error.h"
#include "kernels/weights/schemes/scheme.h"

namespace anygemm {

using namespace shader;

namespace {

using Index = Scheme::Index;

template <u32 kValues, u32 kBytes>
Shapes blocks(const SourceSpec& spec, u64 n, u64 k) {
  require(k % kValues == 0, scheme_of(spec).name, " needs k to be a multiple of ", kValues,
          ", and k is ", k);
  return {Shape{n, k / kValues * kBytes}};
}

/// Of a block's 32 codes, the first 16 are the low nibbles of its last 16 bytes.
template <u32 kBytes>
Value split_nibble(const Tensors& tensors, Index n, Index k) {
  return tensors.nibble(n, k / 32 * kBytes + (kBytes - 16) + k % 16, k / 16 % 2);
}

template <u32 kBytes>
Value leading_scale(const Tensors& tensors, Term /*term*/, Index n, Index block) {
  return tensors.half(n, block * kBytes);
}

/// Q4_K and Q5_K: two fp16 factors, twelve bytes of 6-bit scales and minima, any fifth bits, and
/// the low nibbles.
template <u32 kBits>
constexpr Scheme with_minima(const char* name) {
  constexpr u32 kBytes = 16 + 32 * kBits;
  return {.name = name,
          .shapes = blocks<256, kBytes>,
          .format =
              [](const SourceSpec&) {
                return Quantization{.bits = kBits, .centre = 0}
                    .with(Term::Scale, DType::U8, 32)
                    .with(Term::Min, DType::U8, 32)
                    .with(Term::SuperScale, DType::F16, 256)
                    .with(Term::SuperMin, DType::F16, 256);
              },
          .code =
              [](const Tensors& tensors, Index n, Index k) {
                const Value lane = let("lane", k / 256 * kBytes + k % 32);
                const Value run = let("run", k / 32 % 8);
                const Value low = tensors.nibble(n, lane + (kBytes - 128) + run / 2 * 32, run % 2);
                return kBits == 4 ? low : low | (((tensors.byte(n, lane + 16) >> run) & 1) << 4);
              },
          .term =
              [](const Tensors& tensors, Term term, Index n, Index group) {
                if (term == Term::SuperScale) return tensors.half(n, group * kBytes);
                if (term == Term::SuperMin) return tensors.half(n, group * kBytes + 2);
                // The last four of each kind borrow the top two bits of the first four.
                const u32 kind = term == Term::Min ? 1 : 0;
                const Value at = let("at", group / 8 * kBytes + group % 4);
                const Value own = let("own", tensors.byte(n, at + 4 + 4 * kind));
                const Value late = tensors.nibble(n, at + 12, kind) | ((own >> 6) << 4);
                return cast(kF32, select(group % 8 < 4, own & 63, late));
              }};
}

}  // namespace

const Scheme kQ4_0{.name = "Q4_0",
                   .shapes = blocks<32, 18>,
                   .format =
                       [](const SourceSpec&) {
                         return Quantization{.bits = 4, .centre = 8}.with(Term::Scale, DType::F16,
                                                                          32);
                       },
                   .code = split_nibble<18>,
                   .term = leading_scale<18>};

const Scheme kQ8_0{
    .name = "Q8_0",
    .shapes = blocks<32, 34>,
    .format = [](const SourceSpec&) { return Quantization{}.with(Term::Scale, DType::F16, 32); },
    .code = [](const Tensors& tensors, Index n,
               Index k) { return tensors.byte(n, k / 32 * 34 + 2 + k % 32) ^ 0x80; },
    .term = leading_scale<34>};

// Codes are doubled, so the scale is 2^(e - 128). bf16 holds any power of two that f32 does.
const Scheme kMxfp4{.name = "MXFP4",
                    .shapes = blocks<32, 17>,
                    .format =
                        [](const SourceSpec&) {
                          return Quantization{.bits = 4, .centre = 0, .fp4 = true}.with(
                              Term::Scale, DType::BF16, 32);
                        },
                    .code = split_nibble<17>,
                    .term =
                        [](const Tensors& tensors, Term, Index n, Index block) {
                          return bitcast(kF32, (max(tensors.byte(n, block * 17), 1) - 1) << 23);
                        }};

const Scheme kQ4_K = with_minima<4>("Q4_K");
const Scheme kQ5_K = with_minima<5>("Q5_K");

// 128 bytes of low nibbles, 64 of high bits, 16 signed scales, and an fp16 factor.
const Scheme kQ6_K{
    .name = "Q6_K",
    .shapes = blocks<256, 210>,
    .format =
        [](const SourceSpec&) {
          return Quantization{.bits = 6, .centre = 32}
              .with(Term::Scale, DType::I8, 16)
              .with(Term::SuperScale, DType::F16, 256);
        },
    .code =
        [](const Tensors& tensors, Index n, Index k) {
          const Value block = let("block", k / 256 * 210);
          const Value low = tensors.nibble(n, block + k / 128 % 2 * 64 + k % 64, k / 64 % 2);
          const Value high = tensors.byte(n, block + 128 + k / 128 % 2 * 32 + k % 32);
          return low | (((high >> (k / 32 % 4 * 2)) & 3) << 4);
        },
    .term =
        [](const Tensors& tensors, Term term, Index n, Index group) {
          if (term == Term::SuperScale) return tensors.half(n, group * 210 + 208);
          return cast(kF32,
                      unpack(DType::I8, tensors.byte(n, group / 16 * 210 + 192 + group % 16), 0));
        }};

}  // namespace anygemm
