#include "kernels/memory.h"
#include "kernels/passes/passes.h"
#include "kernels/schedule.h"
#include "kernels/weights/layout.h"
#include "kernels/words.h"

namespace anygemm {

using namespace shader;

Kernel generate(const CopyKernel& /*kernel*/) {
  return build(CopyKernel::kInvocations, [] {
    const Value line_words = param(Param::N);
    const Value word = let("word", group_index() * CopyKernel::kInvocations + invocation_index());
    return_if(param(Param::M) * line_words <= word);
    const Value byte = let("byte", param(Port::A, Place::Offset) +
                                       word / line_words * param(Port::A, Place::RowStride) +
                                       word % line_words * 4);
    const Array source = Array::input("source", static_cast<u32>(Port::A), kU32);
    const Value last = param(Param::K) - 1;
    const Value low = source.load(min(byte / 4, last));
    const Value high = source.load(min(byte / 4 + 1, last));
    Array::output("copy", static_cast<u32>(Port::Out), kU32)
        .store(param(Port::Out, Place::Offset) + word,
               funnel(low, high, let("shift", byte % 4 * 8)));
  });
}

Kernel generate(const TexelsKernel& /*kernel*/) {
  return build(TexelsKernel::kInvocations, [] {
    const Value index =
        let("index", group_index() * TexelsKernel::kInvocations + invocation_index());
    return_if(param(Param::N) <= index);
    const Value vector = Memory("packed", Port::A, word_vector(4), {}).load(index);
    Memory("weights", Port::Out, word_vector(4), {kWeightsImage}).store(index, vector);
  });
}

}  // namespace anygemm
