#include "plan/candidates.h"

#include <algorithm>

#include "kernels/loops/interleave.h"
#include "kernels/weights/layout.h"
#include "plan/classify.h"

namespace anygemm {
namespace {

/// Every one of these tiles, with every one of these arrangements of workers.
struct Family {
  Staged staged;
  std::vector<Extent> tiles;
  std::vector<Extent> workers;
  std::vector<Prefetch> prefetch{Prefetch::None};
};

using Families = std::vector<Family>;

Families gpu_families(Route route) {
  using enum Prefetch;
  switch (route) {
    case Route::Matrix:
      return {
          {Staged::A, {{128,32,64},{96,32,64},{64,32,128},{64,32,64},{64,64,32},{64,64,64},{48,32,64},{32,32,64},{32,32,128},{64,32,32}}, {{1,8,1},{1,4,1},{1,4,2},{1,2,2},{1,6,1},{1,4,4},{1,2,1}}, {Early, Late}},
          {Staged::None, {{16,32,32},{16,32,64},{16,32,128},{16,64,64}}, {{1,1,2},{1,1,4},{1,1,8},{1,1,16},{1,1,32},{1,2,4},{2,2,1}}, {None, Early}},
          {Staged::None, {{32,32,32},{32,32,64},{32,64,32},{48,32,32},{48,32,64},{64,32,32},{64,32,64},{64,64,32}}, {{1,1,4},{1,1,8},{1,1,16},{1,2,4},{1,2,2},{2,2,1},{1,4,4}}, {Early, Late}},
          {Staged::Both, {{64,64,32},{32,32,32},{64,32,32},{32,32,64},{16,32,32}}, {{2,2,1},{2,4,1}}, {Early, Late}},
      };
    case Route::Tiled:
      return {
          {Staged::Both, {{16,8,8},{8,8,16},{8,8,8},{4,8,16},{4,4,16},{4,4,32}}, {{8,16,1},{16,16,1},{4,16,1},{8,8,1}}},
          {Staged::None, {{4,4,8},{2,4,8},{1,4,8},{4,8,8}}, {{8,8,1},{1,64,1}}},
      };
    default:
      return {{Staged::None, {{1,4,16},{1,4,32},{1,8,16},{2,4,16},{2,4,32},{4,4,8},{4,4,16},{8,4,8},{4,8,8},{8,8,8}}, {{1,2,128},{1,4,64},{1,8,32},{1,8,16},{1,4,32},{1,1,128},{4,8,4},{2,8,16}}}};
  }
}

/// A CPU's compiler takes minutes over a GPU's tiles, and a CPU has no registers to hold them.
Families software_families(Route route) {
  switch (route) {
    case Route::Matrix:
      return {{Staged::Both, {{16, 16, 16}}, {{2, 2, 1}, {1, 1, 2}}},
              {Staged::A, {{16, 8, 8}}, {{1, 4, 1}}, {Prefetch::Late}},
              {Staged::None, {{8, 8, 8}}, {{1, 1, 2}}}};
    case Route::Tiled:
      return {{Staged::Both, {{4, 8, 8}}, {{8, 8, 1}}},
              {Staged::None, {{4, 4, 8}, {1, 8, 8}}, {{4, 16, 1}}}};
    default: return {{Staged::None, {{1, 8, 8}, {4, 4, 8}}, {{1, 4, 16}}}};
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
  const bool software = caps.kind == DeviceKind::Software;
  std::vector<Tactic> tactics;
  for (const Family& family : software ? software_families(route) : gpu_families(route)) {
    const Extent least = smallest_matrix_tile(unit, family.staged);
    for (const Extent& wanted : family.tiles) {
      const Extent tile{round_up(wanted.m, least.m), round_up(wanted.n, least.n),
                        round_up(wanted.k * (unit.input == DType::I8 ? 2 : 1), least.k)};
      for (const Extent& workers : family.workers) {
        for (auto p : family.prefetch) { const Tactic tactic{route, tile, workers, family.staged, p};
        if (std::ranges::count(tactics, tactic) == 0) tactics.push_back(tactic); }
      }
    }
  }
  if (route != Route::Skinny) add_copies(problem, unit, tactics);
  return tactics;
}

}  // namespace anygemm
