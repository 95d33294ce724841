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
  if (kernel.epilogue.dequantize.group_zero) load_negated_zeros(row);
}

/// Matrices like A's, with each row full of minus its zero point. A second product takes the zero
/// points out at less cost than a subtraction for each sum. They come through shared memory, since
/// NVIDIA's compiler would put them together again in every step if it knew their elements.
void MatrixSums::load_negated_zeros(const Value& first_row) {
  const MatrixUnit& unit = kernel_.unit;
  const u32 pitch = unit.shape.k / per_word(unit.input);
  const Array zeros = Array::shared("negated_zeros", kU32, zero_words(kernel_));
  loop("word", invocation_index(), zero_words(kernel_), kernel_.invocations(),
       [&](const Value& word) {
         const Value negated = bitcast(kU32, 0 - epilogue_.row_zero(word / pitch));
         zeros.store(word, (negated & 0xFF) * 0x01010101);
       });
  barrier();
  for (u32 row = 0; row < rows_; ++row) {
    negated_zeros_.push_back(zeros.load_matrix(matrix_type(unit, MatrixUse::A),
                                               (first_row + row * unit.shape.m) * pitch, pitch,
                                               unit.transposed ? Major::Column : Major::Row));
  }
}

u32 MatrixSums::zero_words(const GemmKernel& kernel) {
  if (!kernel.epilogue.dequantize.group_zero) return 0;
  return kernel.tactic.group_tile().m * kernel.unit.shape.k / per_word(kernel.unit.input);
}

u32 MatrixSums::strip_words(const GemmKernel& kernel) {
  return lanes_can_store(kernel) ? 0 : strip_of(kernel).words();
}

Value MatrixSums::plus_product(const Value& sum, const Value& a, const Value& b) const {
  return kernel_.unit.transposed ? multiply_add(b, a, sum) : multiply_add(a, b, sum);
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

void MatrixSums::add(u32 slice, u32 row, const Value& a, const Values& b) const {
  for (u32 column = 0; column < columns_; ++column) {
    const u32 matrix = row * columns_ + column;
    if (!group_scales_) {
      sums_[matrix].set(plus_product(sums_[matrix], a, b[column]));
      continue;
    }
    const Type type = matrix_type(kernel_.unit, MatrixUse::Sum);
    Value product = zero(type);
    if (!negated_zeros_.empty()) product = plus_product(product, negated_zeros_[row], b[column]);
    product = let("product", plus_product(product, a, b[column]));
    const u32 elements = kernel_.unit.sum_lanes->row.element.size();
    const bool whole_quads = lane_run(kernel_) >= 4;
    for (u32 element = 0; element < elements; ++element) {
      const u32 n = column_of(column, element);
      const auto quad = scales_.begin() + 4 * (slice * std::ssize(quads_) +
                                               (std::ranges::find(quads_, n / 4) - quads_.begin()));
      const Value scale =
          whole_quads ? quad[n % 4] : make({Scalar::F32, 4}, {quad, quad + 4})[column_ % 4 + n % 4];
      const Var& sum = sums_[matrix * elements + element];
      sum.set(fma(cast(kF32, product[element]), scale, sum));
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
