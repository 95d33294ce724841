#include "kernels/loops/matrix_sums.h"

#include <algorithm>

#include "kernels/loops/drain.h"
#include "kernels/loops/feed.h"

namespace anygemm {

using namespace shader;

namespace {

/// How many consecutive columns each lane holds.
u32 lane_run(const GemmKernel& kernel) {
  const Interleave order = layout_of(kernel, Port::B).outer;
  const Value last_start = order.lane_start(kernel.unit.sum_lanes->column, kernel.worker_size - 1);
  return 1U << std::countr_zero(last_start.known().value() | kernel.unit.shape.n);
}

/// Whether lanes hold finished sums in runs that they can store with coalesced accesses.
bool lanes_can_store(const GemmKernel& kernel) {
  if (!kernel.unit.sum_lanes || kernel.tactic.workers.k > 1) return false;
  const EpilogueSpec& epilogue = kernel.epilogue;
  if (epilogue.out.width() > 1) return lane_run(kernel) >= epilogue.width();
  return lane_run(kernel) == epilogue.width() && epilogue.out.access == Access::Rows;
}

/// Other sums pass through shared memory, one row of each subgroup's matrices at a time.
Strip strip_of(const GemmKernel& kernel) {
  const DType type = kernel.unit.sum_lanes ? kernel.sum_type() : kernel.unit.sum;
  const u32 rows = kernel.tactic.workers.m * kernel.unit.shape.m;
  const u32 columns = kernel.tactic.group_tile().n;
  return {.type = type,
          .rows = kernel.unit.sum_lanes ? std::min(rows, kernel.live_rows()) : rows,
          .columns = columns,
          .pitch = columns + 4 * per_word(type),  // 16 bytes of padding stagger the rows' banks.
          .parts = kernel.tactic.workers.k};
}

}  // namespace

MatrixSums::MatrixSums(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue,
                       const Value& row, const Value& column, Value k)
    : kernel_(kernel),
      tile_(tile),
      epilogue_(epilogue),
      order_(layout_of(kernel, Port::B).outer),
      rows_(kernel.tactic.tile.m / kernel.unit.shape.m),
      columns_(kernel.tactic.tile.n / kernel.unit.shape.n),
      row_(row),
      column_(column),
      k_(std::move(k)) {
  const std::optional<LaneMap>& lanes = kernel.unit.sum_lanes;
  if (lanes) {
    row_ = row + Interleave(kernel.unit.shape.m).lane_start(lanes->row, lane_index());
    column_ = column + order_.lane_start(lanes->column, lane_index());
  }
  if (kernel.scale_group() == 0) {
    const Type type = matrix_type(kernel.unit, MatrixUse::Sum);
    for (u32 i = 0; i < rows_ * columns_; ++i) sums_.emplace_back("sum", zero(type));
    return;
  }

  group_scales_.emplace(kernel, tile);
  const u32 elements = lanes->row.element.size();
  for (u32 i = 0; i < rows_ * columns_ * elements; ++i) {
    sums_.emplace_back("sum", 0.0F);
    const u32 quad = column_of(i / elements % columns_, i % elements) / 4;
    if (std::ranges::count(quads_, quad) == 0) quads_.push_back(quad);
  }
  if (!kernel.epilogue.dequantize.group_zero) return;
  for (u32 i = 0; i < rows_; ++i) {
    for (const u32 element : lanes->row.element) {
      const u32 m = i * kernel.unit.shape.m + element;
      if (!negated_zeros_.contains(m))
        negated_zeros_[m] = let("negated_zero", 0 - epilogue.row_zero(row_ + m));
    }
  }
}

u32 MatrixSums::shared_words(const GemmKernel& kernel) {
  return lanes_can_store(kernel) ? 0 : strip_of(kernel).words();
}

u32 MatrixSums::column_of(u32 matrix, u32 element) const {
  return order_.element_index(kernel_.unit.sum_lanes->column, matrix, element);
}

void MatrixSums::begin() {
  if (group_scales_) scales_ = group_scales_->decode(scales_ahead_->snapshot());
}

void MatrixSums::prepare(const Value& k) {
  if (!group_scales_) return;
  const Value first = let("first_quad", tile_.column + column_ / 4 * 4);
  Values fetched;
  for (u32 depth = 0; depth < kernel_.tactic.tile.k; depth += kernel_.unit.shape.k) {
    for (const u32 quad : quads_) {
      fetched.push_back(group_scales_->fetch({first + 4 * quad, k_ + depth, k}));
    }
  }
  carry(scales_ahead_, "scales", fetched);
}

Value MatrixSums::scale_of(u32 n) const {
  const auto quad = scales_.begin() + 4 * (slice_ * std::ssize(quads_) +
                                           (std::ranges::find(quads_, n / 4) - quads_.begin()));
  if (lane_run(kernel_) >= 4) return quad[n % 4];
  return make({Scalar::F32, 4}, {quad, quad + 4})[column_ % 4 + n % 4];
}

Value MatrixSums::plus_product(const Value& sum, const Value& a, const Value& b) const {
  return kernel_.unit.transposed ? multiply_add(b, a, sum) : multiply_add(a, b, sum);
}

void MatrixSums::start_slice(u32 slice, const Values& b) {
  slice_ = slice;
  b_ = b;
  column_sums_.clear();
  if (negated_zeros_.empty()) return;
  const Value ones = cast(matrix_type(kernel_.unit, MatrixUse::A), cast({Scalar::I8}, 1));
  const Value none = zero(matrix_type(kernel_.unit, MatrixUse::Sum));
  for (const Value& matrix : b) {
    column_sums_.push_back(let("column_sums", plus_product(none, ones, matrix)));
  }
}

Value MatrixSums::corrections(u32 row, u32 column) const {
  const Type type = matrix_type(kernel_.unit, MatrixUse::Sum);
  if (negated_zeros_.empty()) return zero(type);
  const auto& [rows, columns] = kernel_.unit.sum_lanes.value();
  const Var matrix("corrections", type);
  for (u32 i = 0; i < rows.element.size(); ++i) {
    // Every row holds the same sums. Reading only the first frees the others' registers.
    const u32 first =
        std::ranges::find(columns.element, columns.element[i]) - columns.element.begin();
    matrix.set_element(i, column_sums_[column][first] *
                              negated_zeros_.at(row * kernel_.unit.shape.m + rows.element[i]));
  }
  return Value(matrix.expr());
}

void MatrixSums::add(u32 row, const Value& a) const {
  for (u32 column = 0; column < columns_; ++column) {
    const u32 matrix = row * columns_ + column;
    if (!group_scales_) {
      sums_[matrix].set(plus_product(sums_[matrix], a, b_[column]));
      continue;
    }
    const Value product = let("product", plus_product(corrections(row, column), a, b_[column]));
    const u32 elements = kernel_.unit.sum_lanes->row.element.size();
    for (u32 i = 0; i < elements; ++i) {
      const Var& sum = sums_[matrix * elements + i];
      sum.set(fma(cast(kF32, product[i]), scale_of(column_of(column, i)), sum));
    }
  }
}

MatrixSums::Held MatrixSums::held(u32 row) const {
  const std::vector<u32>& element_rows = kernel_.unit.sum_lanes->row.element;
  const u32 elements = element_rows.size();
  Held held;
  for (u32 column = 0; column < columns_; ++column) {
    const u32 matrix = row * columns_ + column;
    for (u32 i = 0; i < elements; ++i) {
      if (row * kernel_.unit.shape.m + element_rows[i] >= kernel_.live_rows()) continue;
      const Value sum =
          group_scales_ ? Value(sums_[matrix * elements + i].expr()) : sums_[matrix][i];
      held[{element_rows[i], column_of(column, i)}] = cast(wide_type(kernel_.sum_type()), sum);
    }
  }
  return held;
}

void MatrixSums::store(const Array& shared) const {
  if (!lanes_can_store(kernel_)) {
    store_through(shared);
    return;
  }
  const Value first_row = let("row", row_);
  const Value first_column = let("column", column_);
  std::map<u32, Columns> runs;
  // Loads for several rows of matrices are in flight at once, but only as many as registers allow.
  constexpr u32 kRowsAhead = 5;
  for (u32 top = 0; top < rows_; top += kRowsAhead) {
    std::vector<std::tuple<Epilogue::Row, u32, Values>> stores;
    for (u32 row = top; row < std::min(top + kRowsAhead, rows_); ++row) {
      const Held sums = held(row);
      for (auto next = sums.begin(); next != sums.end();) {
        const auto [m, n] = next->first;
        Values run;
        while (run.size() < epilogue_.width()) run.push_back((next++)->second);
        if (!runs.contains(n)) runs.emplace(n, epilogue_.columns(first_column + n, run.size()));
        const Value index = first_row + (row * kernel_.unit.shape.m + m);
        stores.emplace_back(epilogue_.row(index, runs.at(n), run.size()), n, run);
      }
    }
    for (const auto& [row, n, run] : stores) epilogue_.store(row, runs.at(n), run);
  }
}

void MatrixSums::store_through(const Array& shared) const {
  const Extent tile = kernel_.tactic.tile;
  const Extent shape = kernel_.unit.shape;
  const Strip strip = strip_of(kernel_);
  const u32 per = per_word(strip.type);
  const Value own_row = let("strip_row", row_ / tile.m * shape.m + row_ % tile.m);
  const Value own = let("own", strip.address(k_ / tile.k, own_row, column_) / per);
  for (u32 row = 0; row < rows_; ++row) {
    if (row > 0 || kernel_.tactic.staged != Staged::None) barrier();
    if (kernel_.unit.sum_lanes) {
      const Held sums = held(row);
      for (auto next = sums.begin(); next != sums.end();) {
        const u32 m = next->first.first;
        when(strip.rows % shape.m == 0 ? boolean(true) : own_row + m < strip.rows, [&] {
          for (; next != sums.end() && next->first.first == m; ++next) {
            shared.store(own + strip.address(0, m, next->first.second),
                         bitcast(kU32, next->second));
          }
        });
      }
    } else {
      for (u32 column = 0; column < columns_; ++column) {
        shared.store_matrix(sums_[row * columns_ + column], own + column * shape.n / per,
                            strip.pitch / per, Major::Row);
      }
    }
    drain(shared, strip, epilogue_, kernel_.invocations(), [&](const Value& index) {
      return index / shape.m * tile.m + index % shape.m + row * shape.m;
    });
  }
}

}  // namespace anygemm
