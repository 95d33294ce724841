#include "core/view.h"

#include <algorithm>
#include <vector>

#include "core/text.h"

namespace anygemm {
namespace {

struct Axis {
  u64 stride;
  u64 size;
};

/// The axes of a view, columns first.
std::array<Axis, kMaxBatchRank + 2> axes_of(const SizedView& sized) {
  std::array<Axis, kMaxBatchRank + 2> axes{};
  axes.fill({0, 1});
  axes[0] = {sized.view.column_stride, sized.columns};
  axes[1] = {sized.view.row_stride, sized.rows};
  for (u32 i = 0; i < sized.batch.rank; ++i) {
    axes[i + 2] = {sized.view.batch_stride[i], sized.batch.size[i]};
  }
  return axes;
}

}  // namespace

u64 Batch::count() const {
  u64 product = 1;
  for (u32 i = 0; i < rank; ++i) product = saturating_mul(product, size[i]);
  return product;
}

View View::transposed() const {
  return {type, offset, column_stride, row_stride, batch_stride, image};
}

SizedView SizedView::dense(DType type, u64 rows, u64 columns, const Batch& batch) {
  View view{type, 0, columns, 1};
  u64 stride = saturating_mul(rows, columns);
  for (u32 axis = batch.rank; axis-- > 0;) {
    view.batch_stride[axis] = stride;
    stride = saturating_mul(stride, batch.size[axis]);
  }
  return {view, rows, columns, batch};
}

u64 SizedView::span() const {
  u64 span = 1;
  for (const Axis& axis : axes_of(*this)) {
    if (axis.size == 0) return 0;
    span = saturating_add(span, saturating_mul(axis.stride, axis.size - 1));
  }
  return span;
}

bool SizedView::overlaps_itself() const {
  if (span() == 0) return false;
  auto axes = axes_of(*this);
  std::ranges::sort(axes, {}, &Axis::stride);
  u64 covered = 1;
  for (const Axis& axis : axes) {
    if (axis.size > 1 && axis.stride < covered) return true;
    covered += axis.stride * (axis.size - 1);
  }
  return false;
}

bool SizedView::has_aligned_runs(u64 count) const {
  if (view.column_stride != 1 || columns % count != 0 || view.offset % count != 0) return false;
  const auto axes = axes_of(*this);
  return std::all_of(axes.begin() + 1, axes.end(),
                     [&](const Axis& axis) { return axis.size == 1 || axis.stride % count == 0; });
}

std::string SizedView::describe() const {
  std::string sizes;
  std::string strides;
  for (u32 i = 0; i < batch.rank; ++i) {
    sizes += concat(batch.size[i], ", ");
    strides += concat(view.batch_stride[i], ", ");
  }
  return concat(name_of(view.type), " [", sizes, rows, ", ", columns, "], strides [", strides,
                view.row_stride, ", ", view.column_stride, "], offset ", view.offset);
}

}  // namespace anygemm
