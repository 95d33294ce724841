#include <map>

#include "kernels/loops/feed.h"

namespace anygemm {

using namespace shader;

namespace {

/// Each lane fetches the patches that hold its elements, one run by one run in size.
class DirectFeed final : public Feed {
 public:
  DirectFeed(const GemmKernel& kernel, const Tile& tile, const FeedLayout& layout,
             const FeedOrigin& origin)
      : layout_(layout),
        type_(kernel.unit.input),
        prefetch_(kernel.tactic.prefetch != Prefetch::None),
        shape_{layout.outer.run(), layout.depth.run()},
        operand_(open_operand(kernel, tile, layout.port, shape_)) {
    const bool is_a = layout.port == Port::A;
    const LaneMap& lanes = (is_a ? kernel.unit.a_lanes : kernel.unit.b_lanes).value();
    outer_axis_ = is_a ? lanes.row : lanes.column;
    depth_axis_ = is_a ? lanes.column : lanes.row;
    const Value outer = let("lane_outer", (is_a ? tile.row : tile.column) + origin.outer +
                                              layout.outer.lane_start(outer_axis_, lane_index()));
    const Value k = let("lane_k", origin.k + layout.depth.lane_start(depth_axis_, lane_index()));

    for (u32 slice = 0; slice < kernel.tactic.tile.k / kernel.unit.shape.k; ++slice) {
      for (u32 matrix = 0; matrix < matrices(); ++matrix) {
        for (u32 element = 0; element < outer_axis_.element.size(); ++element) {
          const Key key = patch_of(index_of(matrix, slice, element));
          if (is_a && key.second >= kernel.live_rows()) continue;
          slots_.try_emplace(key, Slot{.corner = {outer + key.second, k + key.first}});
        }
      }
    }
  }

  void begin(const Value& k) override {
    for (auto& [key, slot] : slots_) {
      slot.corner.step = k;
      slot.fetched = prefetch_ ? slot.ahead->snapshot() : operand_->fetch(slot.corner);
      slot.decoded.reset();
    }
  }

  void prepare(const Value& k) override {
    if (!prefetch_) return;
    for (auto& [key, slot] : slots_) {
      carry(slot.ahead, "ahead", operand_->fetch({slot.corner.outer, slot.corner.k, k}));
    }
  }

  Values fragments(u32 slice) override {
    Values fragments;
    for (u32 matrix = 0; matrix < matrices(); ++matrix) {
      const Var fragment("fragment", layout_.fragment);
      for (u32 element = 0; element < outer_axis_.element.size(); ++element) {
        fragment.set_element(element, value_at(index_of(matrix, slice, element)));
      }
      fragments.emplace_back(fragment.expr());
    }
    return fragments;
  }

 private:
  using Key = std::pair<u32, u32>;  ///< Along k and the outer axis, from the lane's start.

  struct Slot {
    Corner corner;
    std::optional<Registers> ahead;
    Values fetched;
    std::optional<Patch> decoded;
  };

  u32 matrices() const { return layout_.worker_outer / layout_.fragment_outer; }

  Key index_of(u32 matrix, u32 slice, u32 element) const {
    return {layout_.depth.element_index(depth_axis_, slice, element),
            layout_.outer.element_index(outer_axis_, matrix, element)};
  }

  Key patch_of(const Key& index) const {
    return {index.first - index.first % shape_.depth, index.second - index.second % shape_.outer};
  }

  Value value_at(const Key& index) {
    const u32 per = per_word(type_);
    const u32 k = index.first % shape_.depth;
    Value word = 0;
    if (const auto found = slots_.find(patch_of(index)); found != slots_.end()) {
      Slot& slot = found->second;
      if (!slot.decoded) {
        slot.decoded = operand_->decode(slot.fetched, slot.corner).with_lines_along_k();
      }
      word = slot.decoded->lines[index.second % shape_.outer][k / per];
    }
    return bitcast({layout_.fragment.scalar, per}, word)[k % per];
  }

  FeedLayout layout_;
  DType type_;
  bool prefetch_;
  PatchShape shape_;
  std::unique_ptr<Operand> operand_;
  LaneAxis outer_axis_;
  LaneAxis depth_axis_;
  std::map<Key, Slot> slots_;
};

}  // namespace

std::unique_ptr<Feed> open_direct_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin) {
  return std::make_unique<DirectFeed>(kernel, tile, layout, origin);
}

}  // namespace anygemm
