// ExecuTorch's schemes. Their codes are symmetric, and only scales come with them.
#include "core/error.h"
#include "kernels/weights/schemes/scheme.h"

namespace anygemm {
namespace {

using Index = Scheme::Index;

Quantization nibbles() { return {.bits = 4, .centre = 8}; }

shader::Value scale(const Tensors& tensors, Term /*term*/, Index n, Index group) {
  return tensors.number(Tensor::Scales, group, n);
}

}  // namespace

const Scheme kQ4gsw{.name = "q4gsw",
                    .grouped = true,
                    .shapes =
                        [](const SourceSpec& spec, u64 n, u64 k) {
                          require(spec.group > 0 && k % spec.group == 0,
                                  "q4gsw needs a group size that divides k, ", k,
                                  ", and group_size is ", spec.group);
                          return Shapes{Shape{n, ceil_div(k, 2)}, Shape{k / spec.group, n}};
                        },
                    .format =
                        [](const SourceSpec& spec) {
                          return nibbles().with(Term::Scale, *spec.scales, spec.group);
                        },
                    .code = [](const Tensors& tensors, Index n,
                               Index k) { return tensors.nibble(n, k / 2, k % 2); },
                    .term = scale};

const Scheme kQ8csw{
    .name = "q8csw",
    .shapes = [](const SourceSpec&, u64 n, u64 k) { return Shapes{Shape{n, k}, Shape{1, n}}; },
    .format = [](const SourceSpec&) { return Quantization{}; },
    .term = scale};

// Unlike q4gsw, it has even k in the high nibble.
const Scheme kQcs4w{.name = "qcs4w",
                    .shapes = [](const SourceSpec&, u64 n,
                                 u64 k) { return Shapes{Shape{n, ceil_div(k, 2)}, Shape{1, n}}; },
                    .format = [](const SourceSpec&) { return nibbles(); },
                    .code = [](const Tensors& tensors, Index n,
                               Index k) { return tensors.nibble(n, k / 2, 1 - k % 2); },
                    .term = scale};

}  // namespace anygemm
