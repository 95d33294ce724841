#include "plan/dispatch.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace anygemm {

const char* name_of(Arg arg) {
  constexpr std::array kNames{"a", "b", "c", "scales", "zero_points", "out", "workspace"};
  return kNames.at(static_cast<size_t>(arg));
}

void DispatchWriter::set_sizes(u64 m, u64 n, u64 k) {
  set(Param::M, m);
  set(Param::N, n);
  set(Param::K, k);
}

void DispatchWriter::place(Port port, Arg arg, const View& view, u64 span, u32 element_bytes) {
  placements_.push_back({port, arg, view, span, element_bytes});
}

void DispatchWriter::place(Port port, Arg arg, const SizedView& sized) {
  const u64 span = SizedView{sized.view, sized.rows, sized.columns, {}}.span();
  place(port, arg, sized.view, span, size_of(sized.view.type));
}

void DispatchWriter::bind(const Placement& placement, u64 repeat,
                          const std::array<u32, 2>& kernel_axes) {
  const View& view = placement.view;
  u64 first = view.offset;
  u64 span = placement.span;
  for (u32 axis = 0; axis < kMaxBatchRank; ++axis) {
    if (std::ranges::count(kernel_axes, axis) > 0) {
      span += view.batch_stride[axis] * (batch_.size[axis] - 1);
    } else {
      first += view.batch_stride[axis] * (repeat % batch_.size[axis]);
      repeat /= batch_.size[axis];
    }
  }

  const u64 start =
      offsets_.at(static_cast<size_t>(placement.arg)) + first * placement.element_bytes;
  const u64 offset = start - start % std::max(caps_.binding_alignment, 16U);
  const u64 size = round_up(start + span * placement.element_bytes, 4) - offset;
  if (size > caps_.max_binding_bytes) {
    fail(Status::Unsupported, name_of(placement.arg), " spans ", size,
         " bytes, and this device binds at most ", caps_.max_binding_bytes);
  }
  dispatch_.ranges.at(static_cast<u32>(placement.port)) = Range{placement.arg, offset, size};

  const auto set_place = [&](Place place, u64 value) {
    dispatch_.params.at(id_of(placement.port, place)) = static_cast<u32>(value);
  };
  set_place(Place::Offset, (start - offset) / placement.element_bytes);
  set_place(Place::RowStride, view.row_stride);
  set_place(Place::ColumnStride, view.column_stride);
  set_place(Place::OuterBatchStride, view.batch_stride.at(kernel_axes[0]));
  set_place(Place::InnerBatchStride, view.batch_stride.at(kernel_axes[1]));
}

void DispatchWriter::append_to(std::vector<Dispatch>& dispatches, u64 groups_per_matrix) {
  // Kernels step through two batch axes. They get the longest, and the others repeat the dispatch.
  std::fill(batch_.size.begin() + batch_.rank, batch_.size.end(), 1);
  std::array<u32, kMaxBatchRank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::partial_sort(axes, axes.begin() + 2, std::greater(),
                            [&](u32 axis) { return batch_.size[axis]; });
  const std::array kernel_axes{std::min(axes[0], axes[1]), std::max(axes[0], axes[1])};
  const u64 batches = batch_.size[axes[0]] * batch_.size[axes[1]];
  set(Param::Batches, batches);
  set(Param::InnerBatches, batch_.size[kernel_axes[1]]);

  const u64 groups = groups_per_matrix * batches;
  if (groups > u64{shader::kGridWidth} * caps_.max_workgroups) {
    fail(Status::Unsupported, "the call needs ", groups, " workgroups");
  }
  dispatch_.groups_x = std::min<u64>(groups, shader::kGridWidth);
  dispatch_.groups_y = ceil_div(groups, shader::kGridWidth);
  for (u64 repeat = 0; repeat < batch_.count() / batches; ++repeat) {
    for (const Placement& placement : placements_) bind(placement, repeat, kernel_axes);
    dispatches.push_back(dispatch_);
  }
}

}  // namespace anygemm
