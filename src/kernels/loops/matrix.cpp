#include <algorithm>

#include "kernels/loops/drain.h"
#include "kernels/loops/feed.h"
#include "kernels/loops/loops.h"

namespace anygemm {

using namespace shader;

namespace {

// On their way out, sums pass through shared memory one row of matrices at a time. Each matrix
// is contiguous there, and a little padding staggers their banks.
u32 matrix_pitch(const MatrixUnit& unit) { return unit.shape.m * unit.shape.n + 8; }

u32 strip_part_size(const GemmKernel& kernel) {
  const u32 across = kernel.tactic.group_tile().n / kernel.unit.shape.n;
  return kernel.tactic.workers.m * across * matrix_pitch(kernel.unit);
}

/// A subgroup's tile of sums.
class Sums {
 public:
  explicit Sums(const GemmKernel& kernel)
      : kernel_(kernel),
        rows_(kernel.tactic.tile.m / kernel.unit.shape.m),
        columns_(kernel.tactic.tile.n / kernel.unit.shape.n) {
    const Type type = matrix_type(kernel.unit, MatrixUse::Sum);
    for (u32 i = 0; i < rows_ * columns_; ++i) sums_.emplace_back("sum", zero(type));
  }

  void add(const Values& a, const Values& b) const {
    for (u32 row = 0; row < rows_; ++row) {
      for (u32 column = 0; column < columns_; ++column) {
        const Var& sum = sums_[row * columns_ + column];
        sum.set(multiply_add(a[row], b[column], sum));
      }
    }
  }

  void store(const Array& shared, const FeedLayout& a, const FeedLayout& b,
             const Epilogue& epilogue) const {
    const Tactic& tactic = kernel_.tactic;
    const Extent shape = kernel_.unit.shape;
    const u32 pitch = matrix_pitch(kernel_.unit);
    const u32 per = per_word(kernel_.unit.sum);
    Strip strip{.type = kernel_.unit.sum,
                .rows = tactic.workers.m * shape.m,
                .columns = b.group_outer,
                .parts = tactic.workers.k,
                .part_size = strip_part_size(kernel_)};
    strip.address = [&](const Value& row, const Value& column) {
      const Value m = a.outer.position(row);
      const Value n = let("position", b.outer.position(column));
      const Value matrix = m / shape.m * (strip.columns / shape.n) + n / shape.n;
      return matrix * pitch + m % shape.m * shape.n + n % shape.n;
    };
    for (u32 row = 0; row < rows_; ++row) {
      barrier();
      for (u32 column = 0; column < columns_; ++column) {
        shared.store_matrix(sums_[row * columns_ + column],
                            (subgroup_index() * columns_ + column) * (pitch / per), shape.n / per,
                            Major::Row);
      }
      strip.tile_row = [&](const Value& index) {
        return index / shape.m * tactic.tile.m + index % shape.m + row * shape.m;
      };
      drain(shared, strip, epilogue, kernel_.invocations());
    }
  }

 private:
  const GemmKernel& kernel_;
  u32 rows_;
  u32 columns_;
  std::vector<Var> sums_;
};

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
  return nullptr;
}

u32 shared_words(const GemmKernel& kernel) {
  const u32 stage = layout_of(kernel, Port::A).stage_words + layout_of(kernel, Port::B).stage_words;
  const u32 strip = strip_part_size(kernel) * kernel.tactic.workers.k / per_word(kernel.unit.sum);
  return std::max(2 * stage, strip);
}

void run(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue) {
  const Tactic& tactic = kernel.tactic;
  const Extent workers = tactic.workers;
  const u32 step = tactic.group_tile().k;
  const u32 slices = tactic.tile.k / kernel.unit.shape.k;
  const Array shared = Array::shared("scratch", kU32, shared_words(kernel));

  const Value worker = subgroup_index();
  const Value worker_k =
      let("worker_k", workers.k == 1 ? 0 : worker / (workers.m * workers.n) * tactic.tile.k);
  const auto open = [&](const FeedLayout& layout, const Value& place, u32 start) {
    const FeedOrigin origin{let("worker_outer", place * layout.worker_outer), worker_k};
    return layout.staged ? open_staged_feed(kernel, tile, layout, origin, shared, start)
                         : open_direct_feed(kernel, tile, layout, origin);
  };
  const FeedLayout a_layout = layout_of(kernel, Port::A);
  const FeedLayout b_layout = layout_of(kernel, Port::B);
  const auto a = open(a_layout, worker / workers.n % workers.m, 0);
  const auto b = open(b_layout, worker % workers.n, 2 * a_layout.stage_words);
  const Sums sums(kernel);

  const auto advance_to = [&](const Value& k) {
    a->publish(k);
    b->publish(k);
    if (tactic.staged != Staged::None) barrier();
    a->turn();
    b->turn();
  };

  // The body is unrolled over the prefetched steps, so that each has registers of its own.
  const std::optional<u32> known_depth = tile.k_end.known();
  const bool whole_rings = known_depth && ceil_div(*known_depth, step) % tactic.prefetch == 0;
  advance_to(tile.k_begin);
  loop("k", tile.k_begin, tile.k_end, step * tactic.prefetch, [&](const Value& first) {
    for (u32 slot = 0; slot < tactic.prefetch; ++slot) {
      const Value k = first + slot * step;
      if (slot > 0 && !whole_rings) break_if(tile.k_end <= k);
      for (u32 index = 0; index < slices; ++index) {
        const Slice slice{k, slot, index};
        const Values from_a = a->fragments(slice);
        const Values from_b = b->fragments(slice);
        if (index + 1 == slices) advance_to(k + step);
        sums.add(from_a, from_b);
        a->release(slice);
        b->release(slice);
      }
    }
  });

  sums.store(shared, a_layout, b_layout, epilogue);
}

}  // namespace

const Loop kMatrixLoop{objection, shared_words, run};

}  // namespace anygemm
