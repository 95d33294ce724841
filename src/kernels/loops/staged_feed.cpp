#include "kernels/loops/feed.h"
#include "kernels/loops/stager.h"

namespace anygemm {

using namespace shader;

namespace {

/// A stage keeps the operand's own orientation; the matrix load transposes if it must.
class StagedFeed final : public Feed {
 public:
  StagedFeed(const GemmKernel& kernel, const Tile& tile, const FeedLayout& layout,
             const FeedOrigin& origin, const Array& shared, u32 start)
      : layout_(layout),
        shared_(shared),
        start_(start),
        per_word_(per_word(kernel.unit.input)),
        slice_depth_(kernel.unit.shape.k),
        along_k_(grain_of(operand_spec(kernel, layout.port)).along_k),
        // A patch must hold all the elements that the order of k puts in one word.
        stager_(kernel, tile, layout.port,
                along_k_ ? std::bit_ceil(layout.depth.index_at(per_word_ - 1) + 1) : 1),
        own_(let("own", offset(origin.outer, origin.k))),
        parity_("parity", 1) {}

  Values fragments(u32 slice) override {
    Values fragments = slice == 0 ? leading_->snapshot() : Values{};
    load(slice, layout_.worker_outer / layout_.fragment_outer, fragments);
    return fragments;
  }

  void prepare(const Value& k) override {
    const Value stage = let("stage", stage_at(parity_ ^ 1) + start_);
    stager_.advance(k, [&](const Corner& corner, const Patch& patch) {
      // Positions add: a corner and an offset within its patch have no bits in common.
      const Value first =
          let("first", stage + offset(corner.outer, layout_.depth.position(corner.k)));
      for (u32 line = 0; line < patch.lines.size(); ++line) {
        for (u32 along = 0; along < patch.length; ++along) {
          const u32 position = layout_.depth.position(along_k_ ? along : line).known().value();
          if ((along_k_ ? position : along) % per_word_ != 0) continue;
          std::vector<Field> fields;
          for (u32 i = 0; i < per_word_; ++i) {
            fields.push_back(
                {patch.lines[line], along + (along_k_ ? layout_.depth.index_at(i) : i)});
          }
          shared_.store(first + offset(along_k_ ? line : along, position),
                        gather(patch.type, fields));
        }
      }
    });
  }

  void turn() override {
    parity_.set(parity_ ^ 1);
    Values fragments;
    load(0, layout_.lead, fragments);
    carry(leading_, "leading", fragments);
  }

 private:
  Value stage_at(const Value& parity) const {
    return layout_.stages == 1 ? 0 : below(2, parity) * layout_.stage_words;
  }

  Value offset(const Value& outer, const Value& k) const {
    return along_k_ ? outer * layout_.pitch + k / per_word_ : k * layout_.pitch + outer / per_word_;
  }

  /// Adds a slice's next matrices until there are `count`.
  void load(u32 slice, u32 count, Values& fragments) const {
    const Major major = along_k_ == (layout_.port == Port::A) ? Major::Row : Major::Column;
    const Value first = let("first", stage_at(parity_) + own_);
    for (u32 i = fragments.size(); i < count; ++i) {
      const Value at = first + (offset(i * layout_.fragment_outer, slice * slice_depth_) + start_);
      fragments.push_back(shared_.load_matrix(layout_.fragment, at, layout_.pitch, major));
    }
  }

  FeedLayout layout_;
  Array shared_;
  u32 start_;
  u32 per_word_;
  u32 slice_depth_;
  bool along_k_;
  Stager stager_;
  Value own_;   ///< Where the worker's part starts in a stage.
  Var parity_;  ///< The stage that is being read.
  std::optional<Registers> leading_;
};

}  // namespace

std::unique_ptr<Feed> open_staged_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin,
                                       const Array& shared, u32 start) {
  return std::make_unique<StagedFeed>(kernel, tile, layout, origin, shared, start);
}

}  // namespace anygemm
