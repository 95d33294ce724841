#include "plan/lowering.h"

#include "kernels/weights/layout.h"
#include "plan/copies.h"
#include "plan/packing.h"
#include "plan/split.h"

namespace anygemm {
namespace {

class Lowering {
 public:
  Lowering(const Plan& plan, const Problem& problem, const DeviceCaps& caps,
           const ArgOffsets& offsets)
      : variant_(plan.variant_for(problem.m)),
        caps_(caps),
        offsets_(offsets),
        a_(plan.swapped ? Arg::B : Arg::A),
        b_(plan.swapped ? Arg::A : Arg::B),
        staging_(variant_.gemm ? stage(problem, variant_.unit, variant_.estimate.tactic)
                               : Staging(problem)),
        problem_(staging_.source),
        product_(staging_.product) {
    if (variant_.gemm) split_ = split_of(staging_, variant_.estimate.tactic);
    if (variant_.sort) sort();
    if (variant_.copy_a) copy_a(std::get<RowsKernel>(plan.kernels[*variant_.copy_a]));
    if (variant_.copy_b) copy_b();
    if (variant_.gemm) multiply();
    if (variant_.reduce) reduce();
  }

  std::vector<Dispatch> take() { return std::move(dispatches_); }

 private:
  DispatchWriter start(u32 kernel, const Problem& sizes, const Batch& batch) const {
    DispatchWriter writer(kernel, caps_, offsets_, batch);
    writer.set_sizes(sizes.m, sizes.n, sizes.k);
    writer.set(Param::AZero, product_.a_affine.zero);
    if (problem_.experts) writer.set(Param::FirstExpert, problem_.experts->first);
    return writer;
  }

  u64 tile_count(const Extent& tile) const {
    return ceil_div(product_.m, tile.m) * ceil_div(product_.n, tile.n);
  }

  /// A copy's rows are bound whole, since terms may follow their elements.
  void place_copy_of_a(DispatchWriter& writer, Port port) const {
    writer.place(port, Arg::Workspace, {product_.a, product_.m, product_.a.row_stride});
  }

  /// One of the caller's tensors that have a row for each of A's.
  void place_rows(DispatchWriter& writer, Port port, Arg arg, const SizedView& sized) const {
    if (staging_.sorts()) {
      writer.place_slots(port, arg, sized);
    } else {
      writer.place(port, arg, sized);
    }
  }

  void place_routes(DispatchWriter& writer, Port port) const {
    if (staging_.sorts()) {
      writer.place(port, Arg::Routes, {}, product_.m, kVectorBytes);
    } else {
      writer.place(port, Arg::Ids, problem_.sized_rows(problem_.experts->ids));
    }
  }

  void sort() {
    DispatchWriter writer = start(*variant_.sort, problem_, {});
    writer.set_sizes(problem_.m, problem_.batch.count(), product_.m);
    place_rows(writer, Port::A, Arg::Ids, problem_.sized_rows(problem_.experts->ids));
    place_routes(writer, Port::Out);
    writer.append_to(dispatches_, 1);
  }

  void copy_a(const RowsKernel& kernel) {
    DispatchWriter writer = start(*variant_.copy_a, problem_, *staging_.a_copies);
    writer.set_float(Param::InverseScale, 1 / problem_.a_affine.scale);
    writer.set(Param::M, product_.m);
    if (staging_.sorts()) place_routes(writer, Port::Routes);
    place_rows(writer, Port::A, a_, problem_.sized_a());
    if (problem_.rows) {
      place_rows(writer, Port::B, Arg::Scales, problem_.sized_rows(problem_.rows->scales));
      place_rows(writer, Port::C, Arg::Zeros, problem_.sized_rows(problem_.rows->zeros));
    }
    place_copy_of_a(writer, Port::Out);
    writer.append_to(dispatches_, ceil_div(product_.m, kernel.tile().m));
  }

  void copy_b() {
    const size_t first = dispatches_.size();
    DispatchWriter writer(*variant_.copy_b, caps_, offsets_, *staging_.b_copies);
    writer.place(Port::B, b_, problem_.sized_b().transposed());
    place_packed(writer, Port::Out, Arg::Workspace, *product_.weights, product_.b);
    append_packing(writer, problem_.b.type, problem_.n, problem_.k, dispatches_);
    // Both copies may be made at once, unless both operands take turns in Arg::Gathered.
    dispatches_[first].waits = dispatches_[first].kernel == kCopyKernel;
  }

  void place_b(DispatchWriter& writer) const {
    if (staging_.routing) {
      place_packed(writer, Port::B, b_, *product_.weights, {}, product_.weights->count);
    } else if (product_.weights) {
      place_packed(writer, Port::B, variant_.copy_b ? Arg::Workspace : b_, *product_.weights,
                   product_.b);
    } else {
      writer.place(Port::B, b_, product_.sized_b().transposed());
    }
  }

  void place_epilogue(DispatchWriter& writer) const {
    writer.set_float(Param::Alpha, product_.alpha);
    writer.set_float(Param::Beta, product_.beta);
    writer.set_float(Param::InverseScale, 1 / product_.out_affine.scale);
    writer.set(Param::BZero, product_.b_affine.zero);
    writer.set(Param::OutZero, product_.out_affine.zero);
    if (product_.c) place_rows(writer, Port::C, Arg::C, problem_.sized(*problem_.c));
    if (problem_.residual) {
      place_rows(writer, Port::Residual, Arg::Residual, problem_.sized(*problem_.residual));
    }
    place_rows(writer, Port::Out, Arg::Out, problem_.sized(problem_.out));
  }

  void place_partials(DispatchWriter& writer, Port port) const {
    const SizedView& partials = split_.partials;
    writer.set(Param::Splits, split_.count);
    writer.set(Param::SplitDepth, split_.depth);
    writer.set(Param::SplitStride, split_.stride);
    writer.place(port, Arg::Workspace, partials.view,
                 split_.stride * (split_.count - 1) + partials.rows * partials.columns,
                 size_of(partials.view.type));
  }

  void multiply() {
    DispatchWriter writer = start(*variant_.gemm, product_, product_.batch);
    if (variant_.copy_a) {
      place_copy_of_a(writer, Port::A);
    } else {
      place_rows(writer, Port::A, a_, problem_.sized_a());
    }
    place_b(writer);
    if (staging_.routing) place_routes(writer, Port::Routes);
    if (variant_.reduce) {
      place_partials(writer, Port::Out);
    } else {
      place_epilogue(writer);
    }
    const Extent tile = variant_.estimate.tactic.group_tile();
    writer.append_to(dispatches_, tile_count(tile) * split_.count,
                     2 * std::min<u64>(tile.m, product_.m) * tile.n * split_.depth);
  }

  void reduce() {
    DispatchWriter writer = start(*variant_.reduce, product_, product_.batch);
    if (variant_.gemm) place_partials(writer, Port::A);
    if (staging_.dequantize.weights) place_b(writer);
    place_epilogue(writer);
    writer.append_to(dispatches_, tile_count(ReduceKernel::kTile));
  }

  const Variant& variant_;
  const DeviceCaps& caps_;
  const ArgOffsets& offsets_;
  Arg a_;
  Arg b_;
  Staging staging_;
  const Problem& problem_;
  const Problem& product_;
  Split split_;
  std::vector<Dispatch> dispatches_;
};

}  // namespace

std::vector<Dispatch> lower(const Plan& plan, const DeviceCaps& caps, u64 m,
                            const ArgOffsets& offsets) {
  Problem problem = plan.problem;
  problem.m = m;
  if (problem.empty()) return {};
  return Lowering(plan, problem, caps, offsets).take();
}

}  // namespace anygemm
