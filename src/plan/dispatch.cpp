#include "plan/dispatch.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace anygemm {

const char* name_of(Arg arg) {
  constexpr std::array kNames{
      "a", "b", "c", "scales", "zero_points", "out", "workspace", "a gathered copy", "scratch"};
  return kNames.at(static_cast<size_t>(arg));
}

Range binding_of(Arg arg, u64 start, u64 size, const DeviceCaps& caps) {
  const u64 offset = start - start % std::max(caps.binding_alignment, 16U);
  const Range range{arg, offset, round_up(start + size, 4) - offset};
  if (range.size > caps.max_binding_bytes) {
    fail(Status::Unsupported, name_of(arg), " spans ", range.size,
         " bytes, and this device binds at most ", caps.max_binding_bytes);
  }
  return range;
}

void append_grid(Dispatch model, u64 groups, const DeviceCaps& caps,
                 std::vector<Dispatch>& dispatches) {
  const u64 work = model.work;
  const u64 most =
      std::clamp<u64>(caps.work_budget / std::max<u64>(work, 1), 1, caps.max_workgroups);
  for (u64 first = 0; first < groups; first += most) {
    model.groups = std::min(most, groups - first);
    model.work = work * model.groups;
    model.params[id_of(Param::FirstGroup)] = first;
    dispatches.push_back(model);
    model.waits = false;
  }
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
  const Range range = binding_of(placement.arg, start, span * placement.element_bytes, caps_);
  dispatch_.ranges.at(static_cast<u32>(placement.port)) = range;

  const auto set_place = [&](Place place, u64 value) {
    dispatch_.params.at(id_of(placement.port, place)) = static_cast<u32>(value);
  };
  set_place(Place::Offset, (start - range.offset) / placement.element_bytes);
  set_place(Place::RowStride, view.row_stride);
  set_place(Place::ColumnStride, view.column_stride);
  set_place(Place::OuterBatchStride, view.batch_stride.at(kernel_axes[0]));
  set_place(Place::InnerBatchStride, view.batch_stride.at(kernel_axes[1]));
}

void DispatchWriter::append_to(std::vector<Dispatch>& dispatches, u64 groups_per_matrix,
                               u64 work_per_group) {
  // Kernels step through two batch axes. They get the longest, and the others repeat the dispatch.
  std::fill(batch_.size.begin() + batch_.rank, batch_.size.end(), 1);
  std::array<u32, kMaxBatchRank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::partial_sort(axes, axes.begin() + 2, std::greater(),
                            [&](u32 axis) { return batch_.size[axis]; });
  const std::array kernel_axes{std::min(axes[0], axes[1]), std::max(axes[0], axes[1])};
  const u64 batches = batch_.size[axes[0]] * batch_.size[axes[1]];
  set(Param::InnerBatches, batch_.size[kernel_axes[1]]);

  const u64 groups = groups_per_matrix * batches;
  if (groups > kMaxElements) fail(Status::Unsupported, "the call needs ", groups, " workgroups");
  dispatch_.work = work_per_group;

  for (u64 repeat = 0; repeat < batch_.count() / batches; ++repeat) {
    for (const Placement& placement : placements_) bind(placement, repeat, kernel_axes);
    append_grid(dispatch_, groups, caps_, dispatches);
  }
}

}  // namespace anygemm
