#include "kernels/loops/stager.h"

#include <algorithm>
#include <numeric>

namespace anygemm {

using namespace shader;

Stager::Stager(const GemmKernel& kernel, const Tile& tile, Port port, u32 min_depth)
    : step_(kernel.tactic.group_tile().k), first_outer_(port == Port::A ? tile.row : tile.column) {
  const Extent group = kernel.tactic.group_tile();
  const u32 outer = port == Port::A ? round_up(kernel.live_rows(), 4) : group.n;
  const Grain grain = grain_of(operand_spec(kernel, port));
  const PatchShape patch{std::gcd(grain.patch.outer, outer),
                         std::min(std::max(grain.patch.depth, min_depth), step_)};
  operand_ = open_operand(kernel, tile, port, patch);

  // Neighbouring invocations take patches that are neighbours in memory.
  const u32 run = ceil_div(std::min(grain.run_depth, step_), patch.depth);
  const u32 across = outer / patch.outer;
  const u32 count = across * (step_ / patch.depth);
  const u32 invocations = kernel.invocations();
  const auto corner_of = [&](const Value& index) {
    const bool one_run = count == run * across;
    return Corner{
        let("patch_outer", (one_run ? index / run : index / run % across) * patch.outer),
        let("patch_k", ((one_run ? 0 : index / (run * across) * run) + index % run) * patch.depth)};
  };
  // Where no carry is possible, all of an invocation's patches are at constant distances.
  const bool regular =
      std::has_single_bit(invocations) && (count == run * across || std::has_single_bit(across));
  const Corner own = corner_of(invocation_index());
  for (u32 first = 0; first < count; first += invocations) {
    const Value index = invocation_index() + first;
    const bool all_active = first + invocations <= count;
    const Corner shift = corner_of(first);
    // Even an idle invocation makes the first fetch, so its patch must lie in the tile too.
    const Corner corner = regular && all_active ? Corner{own.outer + shift.outer, own.k + shift.k}
                                                : corner_of(min(index, count - 1));
    shares_.push_back({corner, all_active ? boolean(true) : index < count,
                       Registers("fetched", operand_->fetch(absolute(corner, tile.k_begin)))});
  }
}

void Stager::advance(const Value& k, const Writer& write) const {
  for (const Share& share : shares_) {
    when(share.active, [&] {
      write(share.corner, operand_->decode(share.fetched.get(), absolute(share.corner, k)));
      share.fetched.set(operand_->fetch(absolute(share.corner, k + step_)));
    });
  }
}

}  // namespace anygemm
