#include <numeric>

#include "kernels/loops/dot.h"
#include "kernels/loops/loops.h"
#include "kernels/loops/stager.h"
#include "kernels/weights/group_scales.h"

namespace anygemm {

using namespace shader;

namespace {

// A stage holds each operand as [word of k][outer], so that a worker reads four rows or columns
// with one 16-byte load. The padding spreads a transposing write over the banks.
constexpr u32 kPadding = 4;

u32 words_deep(const GemmKernel& kernel) {
  return kernel.tactic.tile.k / per_word(kernel.unit.input);
}

u32 stage_words(const GemmKernel& kernel) {
  const Extent group = kernel.tactic.group_tile();
  return words_deep(kernel) * (group.m + group.n + 2 * kPadding);
}

/// One operand's share of the stages, and one worker's view of it.
class Side {
 public:
  Side(const GemmKernel& kernel, const Tile& tile, Port port, const Array& shared)
      : shared_(shared),
        per_word_(per_word(kernel.unit.input)),
        stager_(kernel, tile, port, per_word_) {
    const Tactic& tactic = kernel.tactic;
    const bool is_a = port == Port::A;
    size_ = is_a ? tactic.tile.m : tactic.tile.n;
    workers_ = is_a ? tactic.workers.m : tactic.workers.n;
    worker_ = let("worker", is_a ? invocation_index() / tactic.workers.n
                                 : invocation_index() % tactic.workers.n);
    start_ = is_a ? 0 : words_deep(kernel) * (tactic.group_tile().m + kPadding);
  }

  /// A worker's rows or columns come in fours, dealt out in turn, so that its neighbours read
  /// neighbouring banks.
  Value outer(u32 index) const { return worker_ * 4 + (index / 4 * 4 * workers_ + index % 4); }

  void publish(const Value& stage, const Value& k) const {
    stager_.advance(k, [&](const Corner& corner, const Patch& decoded) {
      const Patch patch = decoded.with_lines_along_k();
      const Value first = let("first", stage + corner.k / per_word_ * pitch() + corner.outer);
      for (u32 word = 0; word < patch.lines[0].size(); ++word) {
        for (u32 line = 0; line < patch.lines.size(); ++line) {
          shared_.store(first + (start_ + word * pitch() + line), patch.lines[line][word]);
        }
      }
    });
  }

  Values read(const Value& stage, u32 word) const {
    Values words;
    for (u32 i = 0; i < size_; ++i) {
      words.push_back(shared_.load(stage + outer(i) + (start_ + word * pitch())));
    }
    return words;
  }

 private:
  u32 pitch() const { return size_ * workers_ + kPadding; }

  Array shared_;
  u32 per_word_;
  Stager stager_;
  u32 size_ = 0;
  u32 workers_ = 0;
  u32 start_ = 0;
  Value worker_;
};

const char* objection(const GemmKernel& kernel) {
  const Tactic& tactic = kernel.tactic;
  if (tactic.staged != Staged::Both) return "it stages both operands or neither";
  if (tactic.workers.k != 1) return "its workers cannot split K";
  if (tactic.tile.m % 4 != 0 || tactic.tile.n % 4 != 0) return "tiles are made of 4x4 squares";
  if (!can_read(kernel.b, {tactic.group_tile().n, tactic.tile.k})) {
    return "the tile is not made of whole cells";
  }
  if (tactic.tile.k % 8 != 0) return "a step is a multiple of 8 deep";
  return nullptr;
}

Habits habits(const GemmKernel& kernel) {
  return {.shared_words = 2 * stage_words(kernel),
          .scaled_depth = std::gcd(kernel.scale_group(), kernel.tactic.tile.k)};
}

void run(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue) {
  const Extent size = kernel.tactic.tile;
  const Array shared = Array::shared("stages", kU32, habits(kernel).shared_words);
  const Side a(kernel, tile, Port::A, shared);
  const Side b(kernel, tile, Port::B, shared);
  const DotTile sums(
      kernel, epilogue, [&](u32 row) { return a.outer(row); },
      [&](u32 column) { return b.outer(column); });
  std::optional<GroupScales> scales;
  if (kernel.scale_group() > 0) scales.emplace(kernel, tile);
  const u32 per = per_word(kernel.unit.input);
  const u32 group_words = habits(kernel).scaled_depth / per;
  const Var parity("parity", 0);

  a.publish(0, tile.k_begin);
  b.publish(0, tile.k_begin);
  loop("k", tile.k_begin, tile.k_end, size.k, [&](const Value& k) {
    barrier();
    const Value current = below(2, parity) * stage_words(kernel);
    const Value stage = let("stage", current);
    parity.set(parity ^ 1);
    a.publish(current, k + size.k);
    b.publish(current, k + size.k);
    for (u32 first = 0; first < words_deep(kernel); first += group_words) {
      Values fetched;
      for (u32 n = 0; scales && n < size.n; n += 4) {
        fetched.push_back(scales->fetch({tile.column + b.outer(n), first * per, k}));
      }
      for (u32 word = first; word < first + group_words; ++word) {
        const Values from_a = a.read(stage, word);
        sums.add(from_a, b.read(stage, word));
      }
      if (scales) sums.rescale(scales->decode(fetched));
    }
  });

  sums.store();
}

}  // namespace

const Loop kStagedLoop{objection, habits, run};

}  // namespace anygemm
