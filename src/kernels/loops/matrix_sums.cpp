#include "kernels/loops/matrix_sums.h"

#include <map>

#include "kernels/loops/drain.h"
#include "kernels/loops/feed.h"

namespace anygemm {

using namespace shader;

namespace {

// Sums that pass through shared memory go one row of matrices at a time. Each matrix is
// contiguous there, and a little padding staggers their banks.
u32 matrix_pitch(const MatrixUnit& unit) { return unit.shape.m * unit.shape.n + 8; }

u32 strip_part_size(const GemmKernel& kernel) {
  const u32 across = kernel.tactic.group_tile().n / kernel.unit.shape.n;
  return kernel.tactic.workers.m * across * matrix_pitch(kernel.unit);
}

/// Whether lanes hold finished sums in runs that they can store with coalesced accesses.
bool lanes_can_store(const GemmKernel& kernel) {
  if (!kernel.unit.sum_lanes || kernel.tactic.workers.k > 1) return false;
  const Interleave order = layout_of(kernel, Port::B).outer;
  const Value last_start = order.lane_start(kernel.unit.sum_lanes->column, kernel.worker_size - 1);
  const u32 run = 1U << std::countr_zero(last_start.known().value() | kernel.unit.shape.n);
  const ResultSpec& out = kernel.epilogue.out;
  return out.width() > 1 ? run >= out.width() : run == 1 && out.access == Access::Rows;
}

}  // namespace

MatrixSums::MatrixSums(const GemmKernel& kernel, Value row, Value column)
    : kernel_(kernel),
      row_(std::move(row)),
      column_(std::move(column)),
      column_order_(layout_of(kernel, Port::B).outer),
      rows_(kernel.tactic.tile.m / kernel.unit.shape.m),
      columns_(kernel.tactic.tile.n / kernel.unit.shape.n) {
  const Type type = matrix_type(kernel.unit, MatrixUse::Sum);
  for (u32 i = 0; i < rows_ * columns_; ++i) sums_.emplace_back("sum", zero(type));
}

u32 MatrixSums::shared_words(const GemmKernel& kernel) {
  if (lanes_can_store(kernel)) return 0;
  return strip_part_size(kernel) * kernel.tactic.workers.k / per_word(kernel.unit.sum);
}

void MatrixSums::add(u32 row, const Value& a, const Values& b) const {
  for (u32 column = 0; column < columns_; ++column) {
    const Var& sum = sums_[row * columns_ + column];
    sum.set(multiply_add(a, b[column], sum));
  }
}

void MatrixSums::store(const Array& shared, const Epilogue& epilogue) const {
  if (lanes_can_store(kernel_)) {
    store_from_lanes(epilogue);
  } else {
    store_through(shared, epilogue);
  }
}

void MatrixSums::store_from_lanes(const Epilogue& epilogue) const {
  const LaneMap& lanes = kernel_.unit.sum_lanes.value();
  const Interleave row_order(kernel_.unit.shape.m);
  std::map<std::pair<u32, u32>, Value> held;  // By row and column, from the lane's first.
  for (u32 i = 0; i < sums_.size(); ++i) {
    for (u32 element = 0; element < lanes.row.element.size(); ++element) {
      held[{row_order.element_index(lanes.row, i / columns_, element),
            column_order_.element_index(lanes.column, i % columns_, element)}] =
          cast(wide_type(kernel_.unit.sum), sums_[i][element]);
    }
  }

  const Value row = let("row", row_ + row_order.lane_start(lanes.row, lane_index()));
  const Value column = let("column", column_ + column_order_.lane_start(lanes.column, lane_index()));
  for (auto next = held.begin(); next != held.end();) {
    const auto [m, n] = next->first;
    Values run;
    while (run.size() < epilogue.width()) run.push_back((next++)->second);
    epilogue.store(row + m, column + n, run);
  }
}

void MatrixSums::store_through(const Array& shared, const Epilogue& epilogue) const {
  const Tactic& tactic = kernel_.tactic;
  const Extent shape = kernel_.unit.shape;
  const u32 pitch = matrix_pitch(kernel_.unit);
  const u32 per = per_word(kernel_.unit.sum);
  Strip strip{.type = kernel_.unit.sum,
              .rows = std::min(tactic.workers.m * shape.m, kernel_.live_rows()),
              .columns = tactic.group_tile().n,
              .parts = tactic.workers.k,
              .part_size = strip_part_size(kernel_)};
  strip.address = [&](const Value& row, const Value& column) {
    const Value n = let("position", column_order_.position(column));
    const Value matrix = row / shape.m * (strip.columns / shape.n) + n / shape.n;
    return matrix * pitch + row % shape.m * shape.n + n % shape.n;
  };
  for (u32 row = 0; row < rows_; ++row) {
    if (row > 0 || tactic.staged != Staged::None) barrier();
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

}  // namespace anygemm
