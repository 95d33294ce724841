// One workgroup sorts the M rows of N matrices by the ids on port A, into K positions. The order
// within an expert varies from run to run, which changes no result.
#include "kernels/passes/passes.h"
#include "kernels/routing.h"
#include "kernels/words.h"

namespace anygemm {

using namespace shader;

Kernel generate(const SortKernel& kernel) {
  const u32 buckets = kernel.routing.bound + 1;
  const auto share = [&](const Value& begin, const Value& end, const auto& body) {
    loop("i", begin + invocation_index(), end, kernel.invocations, body);
  };
  return build(kernel.invocations, [&] {
    const Array ids = Array::input("ids", static_cast<u32>(Port::A), kU32);
    const Array routes = Array::output("routes", static_cast<u32>(Port::Out), word_vector(4));
    const Array counts = Array::shared("counts", kU32, buckets);
    const Array cursors = Array::shared("cursors", kU32, buckets);
    const auto for_each_row = [&](const std::function<void(const Values&)>& body) {
      share(0, param(Param::M) * param(Param::N), [&](const Value& i) {
        const Value row = let("row", i / param(Param::N));
        const Value slot = let("slot", i % param(Param::N));
        const Value expert =
            local_expert(kernel.routing, ids.load(param(Port::A, Place::Offset) +
                                                  row * param(Port::A, Place::RowStride) +
                                                  slot * param(Port::A, Place::InnerBatchStride)));
        when(expert < buckets, [&] { body({row, slot, expert, 0}); });
      });
    };
    const auto start_of = [&](const Value& bucket) {
      const Var start("start", 0);
      loop("before", 0, bucket, 1, [&](const Value& before) {
        start.set(start + round_up(counts.load(before), kernel.tile_rows));
      });
      return let("first", start);
    };
    const Value padding = make(word_vector(4), {0, 0, kNoExpert, 0});

    share(0, buckets, [&](const Value& bucket) { counts.store(bucket, 0); });
    barrier();
    for_each_row([&](const Values& entry) { counts.increment(entry[2]); });
    barrier();
    share(0, buckets, [&](const Value& bucket) { cursors.store(bucket, start_of(bucket)); });
    barrier();
    for_each_row([&](const Values& entry) {
      routes.store(cursors.increment(entry[2]), make(word_vector(4), entry));
    });
    barrier();
    share(0, buckets * kernel.tile_rows, [&](const Value& i) {
      const Value end = cursors.load(i / kernel.tile_rows);
      const Value position = let("position", end + i % kernel.tile_rows);
      when(position < round_up(end, kernel.tile_rows), [&] { routes.store(position, padding); });
    });
    share(round_up(cursors.load(buckets - 1), kernel.tile_rows), param(Param::K),
          [&](const Value& position) { routes.store(position, padding); });
  });
}

}  // namespace anygemm
