#include "plan/canonical.h"

#include <algorithm>
#include <vector>

#include "plan/views.h"

namespace anygemm {
namespace {

// A product this narrow is turned round, so that the skinny route streams the large operand.
constexpr u64 kFewColumns = 16;

std::vector<View*> views_of(Problem& problem) {
  std::vector<View*> views;
  for_each_view(problem, [&](Arg, View& view) { views.push_back(&view); });
  if (problem.weights) views.push_back(&problem.b);
  return views;
}

void erase_batch_axis(Problem& problem, u32 axis) {
  const auto erase = [&](auto& values) { std::shift_left(values.begin() + axis, values.end(), 1); };
  for (View* view : views_of(problem)) erase(view->batch_stride);
  erase(problem.batch.size);
  --problem.batch.rank;
}

void merge_batch_axes(Problem& problem) {
  Batch& batch = problem.batch;
  for (u32 axis = batch.rank; axis-- > 0;) {
    const auto continues_inner = [&](const View* view) {
      return view->batch_stride[axis] == view->batch_stride[axis + 1] * batch.size[axis + 1];
    };
    if (batch.size[axis] == 1) {
      erase_batch_axis(problem, axis);
    } else if (axis + 1 < batch.rank && std::ranges::all_of(views_of(problem), continues_inner)) {
      batch.size[axis + 1] *= batch.size[axis];
      erase_batch_axis(problem, axis);
    }
  }
}

/// Batches that share one B and whose rows follow on are one taller product.
void fold_batch_into_rows(Problem& problem) {
  if (problem.batch.rank == 0) return;
  const u32 axis = problem.batch.rank - 1;
  std::vector<View*> views = views_of(problem);
  std::erase(views, &problem.b);
  const auto rows_follow_on = [&](const View* view) {
    return problem.m == 1 || view->batch_stride[axis] == view->row_stride * problem.m;
  };
  if (problem.b.batch_stride[axis] != 0 || problem.a.column_stride != 1 ||
      !std::ranges::all_of(views, rows_follow_on)) {
    return;
  }
  for (View* view : views) view->row_stride = view->batch_stride[axis] / problem.m;
  problem.min_m = problem.m *= problem.batch.size[axis];
  erase_batch_axis(problem, axis);
}

bool better_swapped(const Problem& problem) {
  if (problem.weights || problem.quantize != Quantize::None || problem.out.image) return false;
  if (std::min(problem.m, problem.n) <= kFewColumns) return problem.n < problem.m;
  return problem.out.row_stride == 1;
}

}  // namespace

Canonical canonical(const Problem& problem) {
  Canonical result{problem};
  Problem& p = result.problem;
  if (p.empty() || p.experts) return result;
  merge_batch_axes(p);
  if (p.min_m < p.m) return result;

  fold_batch_into_rows(p);
  result.swapped = better_swapped(p);
  if (result.swapped) {
    std::swap(p.a, p.b);
    std::swap(p.a_affine, p.b_affine);
    std::swap(p.m, p.n);
    p.min_m = p.m;
    for (View* view : views_of(p)) *view = view->transposed();
  }
  return result;
}

}  // namespace anygemm
