#include <algorithm>

#include "kernels/loops/feed.h"
#include "kernels/loops/loops.h"
#include "kernels/loops/matrix_sums.h"

namespace anygemm {

using namespace shader;

namespace {

const char* objection(const GemmKernel& kernel) {
  const MatrixUnit& unit = kernel.unit;
  const Tactic& tactic = kernel.tactic;
  if (tactic.staged != Staged::Both && !unit.b_lanes) return "B's lane map is unknown";
  if (tactic.staged == Staged::None && !unit.a_lanes) return "A's lane map is unknown";

  const FeedLayout a = layout_of(kernel, Port::A);
  const FeedLayout b = layout_of(kernel, Port::B);
  if (tactic.tile.m % a.outer.span() != 0 || tactic.tile.n % b.outer.span() != 0 ||
      tactic.tile.k % b.depth.span() != 0) {
    return "the tile is not made of whole matrices";
  }
  if (!a.staged && !(a.depth == b.depth)) return "A and B spread k over lanes differently";
  const PatchShape piece = b.staged ? PatchShape{b.group_outer, tactic.tile.k}
                                    : PatchShape{b.outer.run(), b.depth.run()};
  if (!can_read(kernel.b, piece)) return "lanes would not read whole cells";
  if (kernel.scale_group() % b.depth.span() != 0) return "a matrix would mix groups of weights";
  return nullptr;
}

/// The stages, and after the loop the sums.
u32 scratch_words(const GemmKernel& kernel) {
  const u32 stages =
      layout_of(kernel, Port::A).shared_words() + layout_of(kernel, Port::B).shared_words();
  return std::max({stages, MatrixSums::strip_words(kernel), 1U});
}

Habits habits(const GemmKernel& kernel) {
  return {.shared_words = scratch_words(kernel) + MatrixSums::zero_words(kernel),
          .drains = MatrixSums::strip_words(kernel) > 0,
          .scaled_depth = kernel.unit.shape.k,
          .decoded_depth = std::max(layout_of(kernel, Port::B).depth.run(), kCell.depth)};
}

void run(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue) {
  const Tactic& tactic = kernel.tactic;
  const Extent workers = tactic.workers;
  const u32 step = tactic.group_tile().k;
  const u32 slices = tactic.tile.k / kernel.unit.shape.k;
  const Array shared = Array::shared("scratch", kU32, scratch_words(kernel));

  // Where their size cannot be pinned, subgroups may be narrower and so more. The rest repeat work.
  const Value worker =
      kernel.unit.sum_lanes ? subgroup_index() : subgroup_index() % workers.volume();
  const Value worker_k =
      let("worker_k", workers.k == 1 ? 0 : worker / (workers.m * workers.n) * tactic.tile.k);
  const FeedLayout a_layout = layout_of(kernel, Port::A);
  const FeedLayout b_layout = layout_of(kernel, Port::B);
  const Value row = let("worker_row", worker / workers.n % workers.m * tactic.tile.m);
  const Value column = let("worker_column", worker % workers.n * tactic.tile.n);
  const auto open = [&](const FeedLayout& layout, const Value& outer, u32 start) {
    return layout.staged ? open_staged_feed(kernel, tile, layout, {outer, worker_k}, shared, start)
                         : open_direct_feed(kernel, tile, layout, {outer, worker_k});
  };
  const auto a = open(a_layout, row, 0);
  const auto b = open(b_layout, column, a_layout.shared_words());
  MatrixSums sums(kernel, tile, epilogue, row, column, worker_k);

  const auto turn = [&] {
    if (tactic.staged != Staged::None) barrier();
    a->turn();
    b->turn();
  };

  a->prepare(tile.k_begin);
  b->prepare(tile.k_begin);
  sums.prepare(tile.k_begin);
  turn();
  const bool late = tactic.prefetch >= Prefetch::Late;
  const bool in_place = tactic.prefetch == Prefetch::InPlace;
  const auto prepare = [&](const Value& k) {
    a->prepare(k);
    // A staged operand must be ready by the barrier.
    if (!late || b_layout.staged) b->prepare(k);
  };
  const auto multiply_step = [&](const Value& k) {
    a->begin(k);
    b->begin(k);
    sums.begin();
    sums.prepare(k + step);
    for (u32 slice = 0; slice < slices; ++slice) {
      const bool last = slice + 1 == slices;
      if (late ? last && !in_place : slice == 0) prepare(k + step);
      const Values from_a = a->fragments(slice);
      const Values from_b = b->fragments(slice);
      if (last && in_place) {
        barrier();
        prepare(k + step);
      }
      for (u32 row = 0; row < from_a.size(); ++row) {
        if (last && row + a_layout.lead == from_a.size()) turn();
        sums.add(slice, row, from_a[row], from_b);
      }
    }
    if (late && !b_layout.staged) b->prepare(k + step);
  };
  // Two steps a round let two sets of registers take turns, where one step would copy them.
  const bool in_pairs = tactic.prefetch == Prefetch::Early && tactic.staged == Staged::A;
  const auto multiply_round = [&](const Value& k) {
    multiply_step(k);
    if (!in_pairs) return;
    break_if(tile.k_end <= k + step);
    multiply_step(k + step);
  };
  loop("k", tile.k_begin, tile.k_end, in_pairs ? 2 * step : step, multiply_round, Unroll::Never);

  sums.store(shared);
}

}  // namespace

const Loop kMatrixLoop{objection, habits, run};

}  // namespace anygemm
