#include "plan/pieces.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/weights/layout.h"
#include "plan/views.h"

namespace anygemm {
namespace {

// Alignment classes depend on an offset only by its remainder.
constexpr u64 kAlignedElements = 16;

SizedView carry_of(const Problem& problem) {
  return SizedView::dense(DType::F32, problem.m, problem.n, problem.batch);
}

/// The axis that adds most to a tensor's span, of those that can be cut. `rows` and `columns` are
/// the sizes that cut its matrices, if any do.
u64* longest_axis(const SizedView& tensor, Batch& batch, u64* rows, u64* columns) {
  u64* longest = nullptr;
  u64 most = 0;
  const auto consider = [&](u64* size, u64 stride) {
    if (size == nullptr || stride * (*size - 1) <= most) return;
    longest = size;
    most = stride * (*size - 1);
  };
  for (u32 i = 0; i < batch.rank; ++i) consider(&batch.size[i], tensor.view.batch_stride[i]);
  consider(rows, tensor.view.row_stride);
  consider(columns, tensor.view.column_stride);
  return longest;
}

/// Moves a piece's tensors on by these many rows, columns and matrices.
void advance(Piece& piece, u64 m, u64 n, const std::array<u64, kMaxBatchRank>& index = {}) {
  const u64 out_n = piece.problem.is_gated() ? n / 2 : n;
  for_each_view(piece.problem, [&](Arg arg, View& view) {
    const u64 columns = arg == Arg::B ? n : has_columns_of_out(arg) ? out_n : 0;
    view.offset += (arg == Arg::B ? 0 : m) * view.row_stride + columns * view.column_stride;
    for (u32 i = 0; i < kMaxBatchRank; ++i) view.offset += index[i] * view.batch_stride[i];
  });
}

void move_offsets_out(Piece& piece) {
  for_each_view(piece.problem, [&](Arg arg, View& view) {
    const u64 whole = view.offset / kAlignedElements * kAlignedElements;
    piece.offsets.at(static_cast<size_t>(arg)) += whole * size_of(view.type);
    view.offset -= whole;
  });
}

/// Counts through a batch in steps, and returns false after the last.
bool next_index(std::array<u64, kMaxBatchRank>& index, const Batch& step, const Batch& whole) {
  for (u32 axis = whole.rank; axis-- > 0;) {
    if (index[axis] += step.size[axis]; index[axis] < whole.size[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace

Piece::Key Piece::key() const {
  u64 remainders = 0;
  for_each_view(problem, [&](Arg, const View& view) {
    remainders = remainders * kAlignedElements + view.offset;
  });
  Key key{problem.m,
          problem.n,
          problem.k,
          remainders,
          problem.experts ? panel : 0,
          reads_carry ? 1U : 0U,
          writes_carry ? 1U : 0U};
  std::ranges::copy(problem.batch.size, key.end() - kMaxBatchRank);
  return key;
}

Cuts::Cuts(const Problem& whole, const DeviceCaps& caps) : whole_(whole), largest_(whole) {
  if (whole.empty()) return;
  if (whole.weights) {
    panels_ = panels_of(*whole.weights, caps);
    (whole.backward ? largest_.k : largest_.n) = panels_[0].format.n;
    for (u32 i = 0; i < whole.batch.rank && panels_.size() > 1; ++i) {
      if (whole.b.batch_stride[i] != 0) largest_.batch.size[i] = 1;
    }
  }
  while (u64* size = oversized_axis(most_tensor_bytes(caps))) {
    *size =
        *size > 2 * kBlock.outer ? round_up(*size / 2, kBlock.outer) : std::bit_floor(*size - 1);
  }

  u64 count = saturating_mul(ceil_div(whole.m, largest_.m), ceil_div(whole.n, largest_.n));
  for (u32 i = 0; i < whole.batch.rank; ++i) {
    count = saturating_mul(count, ceil_div(whole.batch.size[i], largest_.batch.size[i]));
  }
  if (count > kMostPieces) {
    fail(Status::Unsupported, "on this device the product would have to be cut into ", count,
         " pieces; the limit is ", kMostPieces);
  }
}

u64* Cuts::oversized_axis(u64 most_bytes) {
  Problem& piece = largest_;
  // A texel cannot be shared between pieces.
  u64* const n = piece.weights || (piece.out.image && piece.n <= 4) ? nullptr : &piece.n;
  u64* axis = nullptr;
  const auto fit = [&](const char* name, SizedView tensor, u64* rows, u64* columns, bool input) {
    const auto fits = [&](const SizedView& part) { return part.bytes() <= most_bytes; };
    if (axis != nullptr || tensor.view.image || fits(tensor)) return;
    const SizedView least{tensor.view, rows ? 1 : tensor.rows, columns ? 1 : tensor.columns};
    if (input && least.bytes() > most_bytes / 2) tensor = gathered(tensor);
    if (fits(tensor)) return;
    axis = longest_axis(tensor, piece.batch, rows, columns);
    if (axis == nullptr) {
      fail(Status::Unsupported, "one row or column of ", name, " needs ", tensor.bytes(),
           " bytes, and this device's limit is ", most_bytes);
    }
  };

  for_each_view(piece, [&](Arg arg, const View& view) {
    fit(name_of(arg), sized(piece, arg, view), arg == Arg::B ? nullptr : &piece.m,
        arg == Arg::B || has_columns_of_out(arg) ? n : nullptr, arg <= Arg::B && !piece.experts);
  });
  if (carries()) fit("out", carry_of(piece), &piece.m, nullptr, false);
  if (!piece.is_integer() && !piece.experts) return axis;

  // Such products may need copies of their operands. These are bounds on their size.
  const u64 depth = (piece.k + 256) * (piece.has_exact_sums() ? 1 : 4);
  fit("a", SizedView::dense(DType::I8, piece.m, 2 * depth, piece.batch), &piece.m, nullptr, false);
  if (!piece.weights) {
    const u64 rows = round_up(piece.n, kBlock.outer);
    fit("b", SizedView::dense(DType::I8, rows, 2 * depth, piece.batch), n, nullptr, false);
  }
  return axis;
}

u64 Cuts::carry_bytes() const { return carries() ? carry_of(largest_).bytes() : 0; }

bool Cuts::take_panel(Piece& piece, u64 matrix) const {
  const Panel& panel = panels_[piece.panel];
  Problem& problem = piece.problem;
  problem.weights = panel.format;
  if (problem.experts) {
    problem.experts->first = panel.first_matrix;
  } else if (matrix - panel.first_matrix < panel.format.count) {
    piece.offsets[static_cast<size_t>(Arg::B)] =
        (matrix - panel.first_matrix) * matrix_vectors(panel.format) * kVectorBytes;
  } else {
    return false;
  }
  if (!problem.backward) {
    problem.n = panel.format.n;
    advance(piece, 0, panel.first_row);
    return true;
  }

  problem.k = panel.format.n;
  problem.a.offset += panel.first_row * problem.a.column_stride;
  piece.reads_carry = panel.first_row > 0;
  piece.writes_carry = panel.first_row + panel.format.n < whole_.k;
  if (piece.reads_carry) {
    problem.c = carry_of(problem).view;
    problem.beta = 1;
  }
  if (piece.writes_carry) {
    problem.out = carry_of(problem).view;
    problem.activation = Activation::None;
    problem.residual.reset();
  }
  return true;
}

void Cuts::cut_columns(u64 m, u64 row, const Index& index, const Visitor& visit) const {
  Piece rows{.problem = largest_, .m = std::min(largest_.m, m - row)};
  Problem& problem = rows.problem;
  if (whole_.min_m == whole_.m) {
    problem.min_m = problem.m = rows.m;
  } else if (largest_.m < whole_.m) {
    problem.min_m = 1;
  }
  u64 matrix = 0;
  for (u32 i = 0; i < whole_.batch.rank; ++i) {
    problem.batch.size[i] = std::min(largest_.batch.size[i], whole_.batch.size[i] - index[i]);
    matrix += index[i] * whole_.b.batch_stride[i];
  }
  advance(rows, row, 0, index);

  const size_t count = whole_.weights ? panels_.size() : ceil_div(whole_.n, largest_.n);
  for (size_t i = 0; i < count; ++i) {
    Piece piece = rows;
    if (whole_.weights) {
      piece.panel = i;
      if (!take_panel(piece, matrix)) continue;
    } else {
      piece.problem.n = std::min(largest_.n, whole_.n - i * largest_.n);
      advance(piece, 0, i * largest_.n);
    }
    move_offsets_out(piece);
    visit(piece);
  }
}

void Cuts::for_each(u64 m, const Visitor& visit) const {
  if (whole_.empty()) return;
  Index index{};
  do {
    for (u64 row = 0; row < m; row += largest_.m) cut_columns(m, row, index, visit);
  } while (next_index(index, largest_.batch, whole_.batch));
}

Problem Cuts::first() const {
  if (whole_.empty()) return whole_;
  std::optional<Problem> first;
  cut_columns(whole_.m, 0, {}, [&](const Piece& piece) {
    if (!first) first = piece.problem;
  });
  return first.value();
}

}  // namespace anygemm
