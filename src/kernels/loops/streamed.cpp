#include <algorithm>

#include "kernels/loops/dot.h"
#include "kernels/loops/drain.h"
#include "kernels/loops/loops.h"
#include "kernels/weights/group_scales.h"

namespace anygemm {

using namespace shader;

namespace {

constexpr u32 kPatchDepth = 8;
constexpr u32 kStripWords = 4096;  // The least shared memory that a device may have.

/// How many of its rows each worker puts in shared memory at a time, to be summed over K.
u32 strip_height(const Tactic& tactic) {
  const u32 row_words = tactic.workers.volume() * tactic.tile.n;
  return std::clamp(std::bit_floor(kStripWords / row_words), 1U, tactic.tile.m);
}

Strip strip_of(const GemmKernel& kernel) {
  const Tactic& tactic = kernel.tactic;
  return {.type = kernel.sum_type(),
          .rows = tactic.workers.m * strip_height(tactic),
          .columns = tactic.group_tile().n,
          .pitch = tactic.group_tile().n,
          .parts = tactic.workers.k};
}

struct Worker {
  Value m;
  Value n;
  Value k;
};

/// Neighbouring workers read neighbouring memory of B, which is what this loop streams.
Worker this_worker(const GemmKernel& kernel) {
  const Extent workers = kernel.tactic.workers;
  const u32 run = std::clamp(grain_of(kernel.b).run_depth / kPatchDepth, 1U, workers.k);
  const Value index = invocation_index();
  const Value rest = index / (run * workers.n);
  return {let("worker_m", rest % workers.m), let("worker_n", index / run % workers.n),
          let("worker_k", workers.k == 1 ? 0 : rest / workers.m * run + index % run)};
}

void store_sums(const GemmKernel& kernel, const Worker& worker, const DotTile& sums,
                const Epilogue& epilogue) {
  const Tactic& tactic = kernel.tactic;
  const Extent size = tactic.tile;
  if (tactic.workers.k == 1) {
    sums.store();
    return;
  }

  const u32 height = strip_height(tactic);
  const Strip strip = strip_of(kernel);
  const Array shared = Array::shared("parts", kU32, strip.words());
  const Value own = let("own", strip.address(worker.k, worker.m * height, worker.n * size.n));
  for (u32 top = 0; top < size.m; top += height) {
    if (top > 0) barrier();
    for (u32 row = 0; row < height; ++row) {
      for (u32 column = 0; column < size.n; ++column) {
        shared.store(own + strip.address(0, row, column),
                     bitcast(kU32, sums.total(top + row, column)));
      }
    }
    drain(shared, strip, epilogue, kernel.invocations(),
          [&](const Value& row) { return row / height * size.m + row % height + top; });
  }
}

const char* objection(const GemmKernel& kernel) {
  const Extent tile = kernel.tactic.tile;
  if (tile.n % 4 != 0 || tile.n > 32) return "a tile is 4 to 32 columns wide";
  if (!can_read(kernel.b, {tile.n, kPatchDepth})) return "the tile is not made of whole cells";
  if (tile.k % kPatchDepth != 0) return "a step is a multiple of 8 deep";
  return nullptr;
}

Habits habits(const GemmKernel& kernel) {
  const bool drains = kernel.tactic.workers.k > 1;
  return {drains ? strip_of(kernel).words() : 0, drains, kPatchDepth};
}

void run(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue) {
  const Tactic& tactic = kernel.tactic;
  const Extent size = tactic.tile;
  const DType type = kernel.unit.input;
  const Worker worker = this_worker(kernel);
  const auto a = open_operand(kernel, tile, Port::A, {size.m, kPatchDepth});
  const auto b = open_operand(kernel, tile, Port::B, {size.n, kPatchDepth});
  const Value row = let("row", tile.row + worker.m * size.m);
  const Value column = let("column", tile.column + worker.n * size.n);
  const DotTile sums(
      kernel, epilogue, [&](u32 i) { return worker.m * size.m + i; },
      [&](u32 i) { return worker.n * size.n + i; });
  std::optional<GroupScales> scales;
  if (kernel.scale_group() > 0) scales.emplace(kernel, tile);

  const auto multiply_step = [&](const Value& k) {
    const auto corner = [&](const Value& outer, u32 patch) {
      return Corner{outer, (worker.k + patch * tactic.workers.k) * kPatchDepth, k};
    };
    const u32 patches = size.k / kPatchDepth;
    std::vector<Values> fetched;
    std::vector<Values> fetched_scales(patches);
    for (u32 i = 0; i < patches; ++i) {
      fetched.push_back(b->fetch(corner(column, i)));
      for (u32 n = 0; scales && n < size.n; n += 4) {
        fetched_scales[i].push_back(scales->fetch(corner(column + n, i)));
      }
    }
    // This keeps the compiler from saving registers by waiting for those loads one at a time.
    if (tactic.workers.k > 1 && patches > 2) barrier();

    for (u32 i = 0; i < patches; ++i) {
      const Patch from_a = a->decode(a->fetch(corner(row, i)), corner(row, i)).with_lines_along_k();
      const Patch from_b = b->decode(fetched[i], corner(column, i)).with_lines_along_k();
      for (u32 word = 0; word < kPatchDepth / per_word(type); ++word) {
        sums.add(from_a.across(word), from_b.across(word));
      }
      if (scales) sums.rescale(scales->decode(fetched_scales[i]));
    }
  };
  loop("k", tile.k_begin, tile.k_end, tactic.group_tile().k, multiply_step, Unroll::Never);

  store_sums(kernel, worker, sums, epilogue);
}

}  // namespace

const Loop kStreamedLoop{objection, habits, run};

}  // namespace anygemm
