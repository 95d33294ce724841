#include "kernels/loops/feed.h"

namespace anygemm {

using namespace shader;

namespace {

/// Each lane fetches patches of one run by one run. The patches that cover the worker's rows or
/// columns make a slab, which fills one or more slices. Slabs wait in a ring of registers, and
/// each is fetched anew as soon as it has been multiplied.
class DirectFeed final : public Feed {
 public:
  DirectFeed(const GemmKernel& kernel, const Tile& tile, const FeedLayout& layout,
             const FeedOrigin& origin)
      : layout_(layout),
        type_(kernel.unit.input),
        elements_((layout.port == Port::A ? kernel.unit.a_lanes : kernel.unit.b_lanes)
                      .value()
                      .row.element.size()),
        slabs_(kernel.tactic.tile.k / layout.depth.span()),
        patches_(layout.worker_outer / layout.outer.span()),
        ring_depth_(kernel.tactic.group_tile().k * kernel.tactic.prefetch),
        operand_(open_operand(kernel, tile, layout.port, {layout.outer.run(), layout.depth.run()})),
        lane_{let("lane_outer", (layout.port == Port::A ? tile.row : tile.column) + origin.outer +
                                    layout.outer.run_start(lane_index())),
              let("lane_k", origin.k + layout.depth.run_start(lane_index()))} {
    for (u32 k = 0; k < ring_depth_; k += kernel.tactic.group_tile().k) {
      for (u32 slab = 0; slab < slabs_; ++slab) {
        for (u32 patch = 0; patch < patches_; ++patch) {
          ring_.emplace_back("ring", operand_->fetch(corner(tile.k_begin + k, slab, patch)));
        }
      }
    }
  }

  Values fragments(const Slice& slice) override {
    const u32 in_slab = slice.index % layout_.depth.matrices();
    if (in_slab == 0) decode_slab(slice);
    Values fragments;
    for (const Patch& patch : slab_) {
      for (u32 i = 0; i < layout_.outer.matrices(); ++i) {
        fragments.push_back(fill(patch, i, in_slab));
      }
    }
    return fragments;
  }

  void release(const Slice& slice) override {
    if ((slice.index + 1) % layout_.depth.matrices() != 0) return;
    for (u32 patch = 0; patch < patches_; ++patch) {
      waiting(slice, patch).set(operand_->fetch(corner(slice.k + ring_depth_, slab(slice), patch)));
    }
  }

 private:
  u32 slab(const Slice& slice) const { return slice.index / layout_.depth.matrices(); }

  const Registers& waiting(const Slice& slice, u32 patch) const {
    return ring_[(slice.slot * slabs_ + slab(slice)) * patches_ + patch];
  }

  Corner corner(const Value& k, u32 slab, u32 patch) const {
    return {lane_.outer + patch * layout_.outer.span(), lane_.k + slab * layout_.depth.span(), k};
  }

  void decode_slab(const Slice& slice) {
    slab_.clear();
    for (u32 patch = 0; patch < patches_; ++patch) {
      const Corner at = corner(slice.k, slab(slice), patch);
      slab_.push_back(
          operand_->decode(waiting(slice, patch).get(), at, type_).with_lines_along_k());
    }
  }

  Value fill(const Patch& patch, u32 outer_matrix, u32 depth_matrix) const {
    const u32 per = per_word(type_);
    const Var fragment("fragment", layout_.fragment);
    for (u32 element = 0; element < elements_; ++element) {
      const Values& line = patch.lines[layout_.outer.index_in_run(outer_matrix, element)];
      const u32 k = layout_.depth.index_in_run(depth_matrix, element);
      fragment.set_element(element,
                           bitcast({layout_.fragment.scalar, per}, line[k / per])[k % per]);
    }
    return Value(fragment.expr());
  }

  FeedLayout layout_;
  DType type_;
  u32 elements_;  ///< In a lane's share of one matrix.
  u32 slabs_;     ///< In a step.
  u32 patches_;   ///< In a slab.
  u32 ring_depth_;
  std::unique_ptr<Operand> operand_;
  Corner lane_;
  std::vector<Registers> ring_;
  std::vector<Patch> slab_;  ///< The one that is being multiplied, decoded.
};

}  // namespace

std::unique_ptr<Feed> open_direct_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin) {
  return std::make_unique<DirectFeed>(kernel, tile, layout, origin);
}

}  // namespace anygemm
