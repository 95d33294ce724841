#include "kernels/loops/feed.h"

#include "kernels/weights/layout.h"

namespace anygemm {

using namespace shader;

namespace {

/// How many consecutive k of a direct B each lane takes. Two cells of one group share their terms.
u32 run_along_k(const GemmKernel& kernel) {
  constexpr u32 kTwoCells = 2 * kCell.depth;
  const auto* packed = std::get_if<PackedSpec>(&kernel.b);
  const bool decodes_groups = packed != nullptr && !packed->backward &&
                              packed->format.group() >= kTwoCells && is_float(kernel.unit.input);
  const u32 span = Interleave(kernel.unit.b_lanes.value().row, kTwoCells).span();
  return decodes_groups && span <= kernel.tactic.tile.k ? kTwoCells : kCell.depth;
}

}  // namespace

FeedLayout layout_of(const GemmKernel& kernel, Port port) {
  const MatrixUnit& unit = kernel.unit;
  const Tactic& tactic = kernel.tactic;
  const Extent group = tactic.group_tile();
  const bool is_a = port == Port::A;
  const u32 size = is_a ? unit.shape.m : unit.shape.n;
  FeedLayout layout{.port = port,
                    .staged = tactic.staged >= (is_a ? Staged::A : Staged::Both),
                    .fragment = matrix_type(unit, is_a ? MatrixUse::A : MatrixUse::B),
                    .fragment_outer = size,
                    .worker_outer = is_a ? tactic.tile.m : tactic.tile.n,
                    .group_outer = is_a ? group.m : group.n,
                    .outer = Interleave(size),
                    .depth = Interleave(unit.shape.k)};

  // Enough multiplications must follow a barrier to cover the latency of shared memory.
  constexpr u32 kLeadProducts = 4;
  layout.lead = layout.worker_outer / size;
  if (is_a) {
    layout.lead = std::min(layout.lead, ceil_div(kLeadProducts * unit.shape.n, tactic.tile.n));
  }

  // A direct B takes whole cells, and A follows the order of k that this gives.
  if (tactic.staged != Staged::Both) {
    const LaneMap& b = unit.b_lanes.value();
    layout.depth = Interleave(b.row, run_along_k(kernel));
    if (!is_a) layout.outer = Interleave(b.column, kCell.outer);
  }
  if (is_a && !layout.staged) {
    layout.depth = Interleave(unit.a_lanes.value().column, run_along_k(kernel));
  }

  if (layout.staged) {
    // Lines are padded by 16 bytes, which keeps matrix loads aligned and off each other's banks.
    const bool along_k = grain_of(operand_spec(kernel, port)).along_k;
    const u32 line_words = (along_k ? group.k : layout.group_outer) / per_word(unit.input);
    layout.pitch = round_up(line_words, 4) + 4;
    layout.stages = tactic.prefetch == Prefetch::InPlace ? 1 : 2;
    layout.stage_words = layout.pitch * (along_k ? layout.group_outer : group.k);
  }
  return layout;
}

}  // namespace anygemm
