#include "plan/dispatch.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "plan/copies.h"

namespace anygemm {

const char* name_of(Arg arg) {
  constexpr std::array kNames{
      "a",          "b",   "c",         "a_scales", "a_zero_points",   "residual",
      "expert_ids", "out", "workspace", "routes",   "a gathered copy", "scratch"};
  return kNames.at(static_cast<size_t>(arg));
}

SizedView gathered(const SizedView& input) {
  if (!input.row_major()) return gathered(input.transposed()).transposed();
  Batch distinct = input.batch;
  for (u32 i = 0; i < distinct.rank; ++i) {
    if (input.view.batch_stride[i] == 0) distinct.size[i] = 1;
  }
  View view =
      SizedView::dense(input.view.type, input.rows, round_up(input.columns, 16), distinct).view;
  for (u32 i = 0; i < distinct.rank; ++i) {
    if (distinct.size[i] == 1) view.batch_stride[i] = 0;
  }
  return {view, input.rows, input.columns, input.batch};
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
  if (dispatches.size() + groups / most > kMostDispatches) {
    fail(Status::Unsupported, "the call would need more than ", kMostDispatches, " dispatches");
  }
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
  placements_.push_back(
      {port, arg, sized.view, span, size_of(sized.view.type), sized.rows, sized.columns});
}

void DispatchWriter::place_slots(Port port, Arg arg, const SizedView& sized) {
  View view = sized.view;
  view.batch_stride.fill(sized.batch.rank > 0 ? view.batch_stride[0] : 0);
  place(port, arg, view, sized.span(), size_of(view.type));
}

SizedView DispatchWriter::gather(Arg arg, u64 start, const SizedView& part,
                                 std::vector<Dispatch>& dispatches) const {
  if (!part.row_major()) return gather(arg, start, part.transposed(), dispatches).transposed();
  const SizedView copy = gathered(part);
  const u64 size = size_of(part.view.type);
  const auto count = [&](u32 axis) {
    return copy.view.batch_stride[axis] == 0 ? 1 : part.batch.size[axis];
  };
  for (u64 i = 0; i < count(0) * count(1); ++i) {
    const auto offset = [&](const View& view) {
      return (i / count(1) * view.batch_stride[0] + i % count(1) * view.batch_stride[1]) * size;
    };
    append_copy({arg, start + offset(part.view), part.columns * size, part.rows,
                 part.view.row_stride * size},
                Arg::Gathered, gathered_bytes_ + offset(copy.view), copy.view.row_stride * size,
                caps_, dispatches);
  }
  return copy;
}

void DispatchWriter::bind(const Placement& placement, u64 repeat, const Axes& kernel_axes,
                          std::vector<Dispatch>& dispatches) {
  // The matrices that this one dispatch reaches.
  SizedView part{placement.view, placement.rows, placement.columns, {.rank = 2}};
  u64 first = part.view.offset;
  u64 span = placement.span;
  for (u32 axis = 0, own = 0; axis < kMaxBatchRank; ++axis) {
    const u64 stride = placement.view.batch_stride[axis];
    if (own < 2 && axis == kernel_axes.at(own)) {
      span += stride * (batch_.size[axis] - 1);
      part.view.batch_stride[own] = stride;
      part.batch.size[own++] = batch_.size[axis];
    } else {
      first += stride * (repeat % batch_.size[axis]);
      repeat /= batch_.size[axis];
    }
  }

  Arg arg = placement.arg;
  u64 start = offsets_.at(static_cast<size_t>(arg)) + first * placement.element_bytes;
  u64 bytes = span * placement.element_bytes;
  const bool has_lines = part.rows > 0 && (part.row_major() || part.transposed().row_major());
  if (bytes > most_tensor_bytes(caps_) && arg < Arg::Out && has_lines && !part.view.image) {
    part = gather(arg, start, part, dispatches);
    arg = Arg::Gathered;
    start = gathered_bytes_;
    bytes = part.bytes();
    gathered_bytes_ += round_up(bytes + 64, kLargestAlignment);  // Its last line is padded too.
  }
  const Range range = part.view.image ? Range{arg} : binding_of(arg, start, bytes, caps_);
  dispatch_.ranges.at(static_cast<u32>(placement.port)) = range;

  const View& view = part.view;
  const auto set_place = [&](Place place, u64 value) {
    dispatch_.params.at(id_of(placement.port, place)) = static_cast<u32>(value);
  };
  set_place(Place::Offset, (start - range.offset) / placement.element_bytes);
  set_place(Place::RowStride, view.row_stride);
  set_place(Place::ColumnStride, view.column_stride);
  set_place(Place::OuterBatchStride, view.batch_stride[0]);
  set_place(Place::InnerBatchStride, view.batch_stride[1]);
}

void DispatchWriter::append_to(std::vector<Dispatch>& dispatches, u64 groups_per_matrix,
                               u64 work_per_group) {
  // Kernels step through two batch axes. They get the longest, and the others repeat the dispatch.
  std::fill(batch_.size.begin() + batch_.rank, batch_.size.end(), 1);
  std::array<u32, kMaxBatchRank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::partial_sort(axes, axes.begin() + 2, std::greater(), [&](u32 axis) {
    return std::pair(batch_.size[axis], kMaxBatchRank - axis);
  });
  const std::array kernel_axes{std::min(axes[0], axes[1]), std::max(axes[0], axes[1])};
  const u64 batches = batch_.size[axes[0]] * batch_.size[axes[1]];
  set(Param::InnerBatches, batch_.size[kernel_axes[1]]);

  const u64 groups = groups_per_matrix * batches;
  if (groups > kMaxElements) fail(Status::Unsupported, "the call needs ", groups, " workgroups");
  if (placements_.size() > caps_.max_bindings) {
    fail(Status::Unsupported, "the call needs ", placements_.size(),
         " buffers in one dispatch, and this device binds ", caps_.max_bindings);
  }
  dispatch_.work = work_per_group;

  for (u64 repeat = 0; repeat < batch_.count() / batches; ++repeat) {
    gathered_bytes_ = 0;
    for (const Placement& placement : placements_) bind(placement, repeat, kernel_axes, dispatches);
    append_grid(dispatch_, groups, caps_, dispatches);
  }
}

}  // namespace anygemm
