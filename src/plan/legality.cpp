#include "plan/legality.h"

#include <algorithm>

#include "core/text.h"
#include "kernels/loops/loops.h"
#include "plan/dispatch.h"

namespace anygemm {
namespace {

// No GPU has the registers for more, and the unrolled source would take minutes to compile.
constexpr u32 kMaxSumsPerInvocation = 256;
constexpr u32 kMaxUnrolledDepth = 512;

bool powers_of_two(std::initializer_list<u32> sizes) {
  return std::ranges::all_of(sizes, [](u32 size) { return std::has_single_bit(size); });
}

}  // namespace

std::string objection_to(const GemmKernel& kernel, const DeviceCaps& caps) {
  const Tactic& tactic = kernel.tactic;
  const Extent tile = tactic.tile;
  const Extent workers = tactic.workers;
  if (u64{workers.volume()} * kernel.worker_size > caps.max_invocations) {
    return concat("a workgroup may have only ", caps.max_invocations, " invocations");
  }
  if (tile.m * tile.n > kMaxSumsPerInvocation * kernel.worker_size || tile.k > kMaxUnrolledDepth) {
    return "the tile is too large for registers";
  }
  if (!powers_of_two({tile.k, workers.k})) return "sizes along k are powers of two";
  if (tactic.route != Route::Matrix) {
    if (!powers_of_two({tile.m, tile.n, workers.m, workers.n})) return "sizes are powers of two";
    if (tactic.prefetch != Prefetch::None) return "only the matrix route has a choice of prefetch";
    if ((tactic.route == Route::Skinny) != (workers.k > 1)) {
      return "workers split K on the skinny route, and not on the tiled one";
    }
  }

  const Loop& loop = loop_of(tactic);
  if (const char* objection = loop.objection(kernel)) return objection;
  const u64 shared_bytes = u64{loop.habits(kernel).shared_words} * 4;
  if (shared_bytes > caps.max_shared_bytes) {
    return concat("it needs ", shared_bytes, " bytes of shared memory, and the device has ",
                  caps.max_shared_bytes);
  }
  return {};
}

std::string objection_to(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps) {
  if (tactic.sorts && !staging.sorts()) return "only a grouped product sorts its rows";
  if (tactic.splits > 1 && !staging.can_split()) {
    return "neither a quantised copy of A nor a grouped product can be split";
  }
  if ((tactic.copy_a || tactic.copy_b || tactic.sorts) && staging.bytes > most_tensor_bytes(caps)) {
    return "the copy would not fit in one binding";
  }
  return {};
}

}  // namespace anygemm
