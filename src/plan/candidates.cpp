#include "plan/candidates.h"

#include <algorithm>

#include "kernels/loops/interleave.h"
#include "kernels/weights/layout.h"
#include "plan/classify.h"

namespace anygemm {
namespace {

/// Every one of these tiles, with every one of these arrangements of workers.
struct Family {
  std::vector<Extent> tiles;
  std::vector<Extent> workers;
  Staged staged = Staged::None;
  Prefetch prefetch = Prefetch::None;
};

using Families = std::vector<Family>;

/// These were the winners of a search over many shapes. Depths are for 16-bit elements.
Families direct_families(bool decodes) {
  using enum Prefetch;
  // Decoding frees the registers that weights arrive in, and quantised ones need few of them.
  const Prefetch staged = decodes ? Early : Late;
  const Prefetch streaming = decodes ? Early : None;
  const u32 roomy = decodes ? 2 : 1;
  return {
      // Many rows.
      {{{128, 32, 64}, {64, 32, 128}}, {{1, 8, 1}}, Staged::A, staged},
      {{{112, 32, 64}, {80, 32, 64}}, {{1, 4, 1}, {1, 8, 1}}, Staged::A, staged},
      {{{64, 64, 32}}, {{1, 4, 1}}, Staged::A, staged},
      {{{64, 64, 32 * roomy}}, {{1, 4, 2}}, Staged::A, staged},
      {{{64, 32, 64}}, {{1, 4, 1}, {1, 6, 1}, {1, 4, 2}}, Staged::A, staged},
      {{{64, 32, 32}}, {{1, 4, 1}, {1, 8, 1}}, Staged::A, staged},
      {{{48, 32, 64}}, {{1, 4, 1}, {1, 6, 1}}, Staged::A, staged},
      {{{32, 32, 64}}, {{1, 2, 1}, {1, 4, 1}}, Staged::A, staged},
      {{{32, 32, 128}}, {{1, 8, 1}}, Staged::A, Early},
      // Too few tiles to fill the GPU, so subgroups share K.
      {{{64, 32 * roomy, 64 / roomy}}, {{1, 1, 4}, {1, 1, 8}, {1, 2, 4}}, Staged::None, Late},
      {{{48, 32, 64}}, {{1, 1, 8}, {1, 2, 4}}, Staged::None, Late},
      {{{32, 64, 32}, {16, 32, 32}}, {{1, 1, 8}}, Staged::None, Early},
      {{{32, 32, 32}, {16, 32, 32 * roomy}}, {{1, 1, 16}}, Staged::None, Early},
      {{{32, 32, 64}}, {{1, 4, 4}}, Staged::None, Early},
      {{{16, 32, 64}, {16, 32, 64 * roomy}}, {{1, 2, 4}}, Staged::None, Early},
      {{{16, 32, 64}, {16, 64, 64}}, {{1, 1, 8}}, Staged::None, streaming},
      {{{16, 32, 64}}, {{1, 1, 4}}, Staged::None, streaming},
      {{{16, 32, 32 * roomy}}, {{1, 1, 32}}},
      {{{16, 32, 64 * roomy}}, {{1, 1, 8}}},
      // For operands that lanes cannot read by themselves.
      {{{64, 64, 32}, {32, 32, 32}, {16, 32, 32}}, {{2, 2, 1}}, Staged::Both, Late},
      {{{64, 32, 32}}, {{1, 4, 2}}, Staged::Both, InPlace},
      {{{16, 16, 32}}, {{1, 2, 2}}, Staged::Both, Late},
  };
}

/// For devices whose lane maps are unknown.
Families staged_families(bool decodes) {
  using enum Prefetch;
  return {
      {{{64, 64, 32}}, {{2, 2, 1}, {2, 4, 1}, {2, 2, 2}}, Staged::Both, InPlace},
      {{{64, 32, 64}, {32, 32, 64}}, {{2, 4, 1}}, Staged::Both, InPlace},
      {{{32, 32, 64}, {16, 16, 64}}, {{2, 2, 2}}, Staged::Both, InPlace},
      {{{16, 16, 128}, {32, 16, 128}, {64, 16, 128}}, {{1, 4, 1}}, Staged::Both, InPlace},
      {{{32, 32, 64}}, {{decodes ? 1U : 2U, 2, 2}}, Staged::Both, InPlace},
      {{{16, 16, 64}}, {{1, 2, 4}}, Staged::Both, InPlace},
      // And for those with little shared memory, or few invocations.
      {{{32, 32, 32}}, {{2, 2, 1}}, Staged::Both, InPlace},
      {{{16, 16, 32}}, {{1, 2, 1}}, Staged::Both, Late},
  };
}

Families gpu_families(Route route, const MatrixUnit& unit, bool decodes) {
  switch (route) {
    case Route::Matrix: return unit.b_lanes ? direct_families(decodes) : staged_families(decodes);
    case Route::Tiled:
      return {{{{16, 8, 8}, {8, 8, 16}, {4, 8, 16}, {4, 4, 16}}, {{8, 16, 1}}, Staged::Both},
              {{{8, 8, 16}}, {{16, 16, 1}}, Staged::Both},
              {{{4, 4, 16}}, {{4, 16, 1}}, Staged::Both},
              {{{4, 4, 8}, {2, 4, 8}, {1, 4, 8}}, {{8, 8, 1}, {1, 64, 1}}}};
    default:
      return {{{{1, 4, decodes ? 32U : 16U}}, {{1, 2, 128}, {1, 1, 128}, {1, 4, 32}}},
              {{{2, 4, 16}, {4, 4, 16}}, {{1, 4, 64}, {1, 4, 32}}},
              {{{1, 8, 8}, {4, 8, 8}, {8, 4, 8}}, {{1, 8, 16}}}};
  }
}

/// A CPU's compiler takes minutes over a GPU's tiles, and a CPU has no registers to hold them.
Families software_families(Route route) {
  switch (route) {
    case Route::Matrix:
      return {{{{16, 16, 16}}, {{2, 2, 1}}, Staged::Both, Prefetch::InPlace},
              {{{16, 16, 16}}, {{1, 1, 2}}, Staged::Both},
              {{{16, 8, 8}}, {{1, 3, 1}}, Staged::A, Prefetch::Late},
              {{{8, 8, 8}}, {{1, 1, 2}}, Staged::None, Prefetch::Early}};
    case Route::Tiled:
      return {{{{4, 8, 8}}, {{8, 8, 1}}, Staged::Both}, {{{4, 4, 8}, {1, 8, 8}}, {{4, 16, 1}}}};
    default: return {{{{1, 8, 8}, {4, 4, 8}}, {{1, 4, 16}}}};
  }
}

/// A copy pays only if the operand is awkward as it is, and is read many times.
void add_copies(const Problem& problem, const MatrixUnit& unit, std::vector<Tactic>& tactics) {
  constexpr u64 kReuse = 128;
  const auto add = [&](bool Tactic::* copy) {
    for (Tactic tactic : std::vector(tactics)) {
      tactic.*copy = true;
      tactics.push_back(tactic);
    }
  };
  if (problem.experts) {
    add(&Tactic::sorts);
    return;
  }
  const StridedSpec a = classify_operand(problem.sized_a());
  const bool narrows = size_of(a.type) > size_of(unit.input);
  if (problem.quantize == Quantize::None && (!a.aligned || narrows) && problem.n > kReuse) {
    add(&Tactic::copy_a);
  }
  if (!problem.weights && problem.m > kReuse) add(&Tactic::copy_b);
}

}  // namespace

Extent smallest_matrix_tile(const MatrixUnit& unit, Staged staged) {
  if (staged == Staged::Both || !unit.b_lanes) return unit.shape;
  return {unit.shape.m, Interleave(unit.b_lanes->column, kCell.outer).span(),
          Interleave(unit.b_lanes->row, kCell.depth).span()};
}

std::vector<Tactic> candidates(const Problem& problem, Route route, const MatrixUnit& unit,
                               const DeviceCaps& caps) {
  const bool decodes = !is_float(problem.b_type());
  const bool gpu = caps.kind != DeviceKind::Software;
  const bool streams_cells = gpu && route == Route::Skinny && problem.weights && !problem.backward;
  const Families families = gpu ? gpu_families(route, unit, decodes) : software_families(route);
  const u32 deeper = unit.input == DType::I8 ? 2 : 1;
  // Phones have a fraction of a discrete GPU's registers, which the cost model does not know.
  const bool small_tiles = caps.kind == DeviceKind::Integrated && route != Route::Matrix;
  std::vector<Tactic> tactics;
  for (const Family& family : families) {
    const Extent least = smallest_matrix_tile(unit, family.staged);
    for (const Extent& wanted : family.tiles) {
      const Extent tile{round_up(wanted.m, least.m), round_up(wanted.n, least.n),
                        round_up(wanted.k * deeper, least.k)};
      if (small_tiles && tile.m * tile.n > 32) continue;
      // Wide tiles make whole loads of a B that runs along n. For one row, that is all they do.
      if (streams_cells && tile.m == 1 && tile.n > kCell.outer) continue;
      for (const Extent& workers : family.workers) {
        const Tactic tactic{route, tile, workers, family.staged, family.prefetch};
        if (std::ranges::count(tactics, tactic) == 0) tactics.push_back(tactic);
      }
    }
  }
  if (route != Route::Skinny || problem.experts) add_copies(problem, unit, tactics);
  return tactics;
}

}  // namespace anygemm
