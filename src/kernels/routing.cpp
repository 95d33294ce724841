#include "kernels/routing.h"

#include "kernels/weights/layout.h"
#include "kernels/words.h"

namespace anygemm {

using namespace shader;

SortedRow::SortedRow(const Value& position) {
  const Value entry =
      Array::input("routes", static_cast<u32>(Port::Routes), word_vector(4)).load(position);
  row = entry[0];
  slot = entry[1];
  expert = entry[2];
}

Value local_expert(const Routing& routing, const Value& id) {
  if (routing.bound == routing.all) return let("expert", min(id, routing.bound));
  const Value local = let("local", id - param(Param::FirstExpert));
  return let("expert", select(local < routing.bound, local,
                              select(id < routing.all, kNoExpert, routing.bound)));
}

void route(Tile& tile, const Routing& routing, const WeightFormat& weights) {
  const auto own_id = [&] {
    return Array::input("ids", static_cast<u32>(Port::Routes), kU32)
        .load(tile.origin(Port::Routes));
  };
  const Value expert =
      routing.sorted ? SortedRow(tile.row).expert : local_expert(routing, own_id());
  return_if(equal(expert, kNoExpert));
  // An id that names no expert takes the first one's weights, and turns the result into NaN.
  const Value known = let("known", expert < routing.bound);
  tile.alpha = let(
      "alpha", bitcast(kF32, bitcast(kU32, param(Param::Alpha)) | select(known, 0, 0x7FC00000)));
  tile.weights = let("weights_start",
                     param(Port::B, Place::Offset) +
                         select(known, expert, 0) * static_cast<u32>(matrix_vectors(weights)));
}

}  // namespace anygemm
