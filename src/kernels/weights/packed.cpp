#include "kernels/weights/packed.h"

#include "kernels/weights/layout.h"

namespace anygemm {

using namespace shader;

namespace {

class Packed final : public Operand {
 public:
  Packed(const WeightFormat& format, const Window& window)
      : format_(format),
        window_(window),
        padded_n_(round_up(format.n, kBlock.outer)),
        padded_k_(round_up(format.k, kBlock.depth)),
        array_(Array::input("weights", static_cast<u32>(window.port), word_vector(4),
                            window.by_address)) {}

  Values fetch(const Corner& corner) const override {
    const PatchShape patch = window_.patch;
    const Value n = padded_n_ % window_.group.outer == 0
                        ? corner.outer
                        : let("n", min(corner.outer, padded_n_ - patch.outer));
    Values fetched;
    for (u32 k = 0; k < patch.depth; k += kCell.depth) {
      for (u32 cell = 0; cell < patch.outer; cell += kCell.outer) {
        const Value row =
            window_.origin + vectors_to_row(format_.type, padded_k_ / kBlock.depth, n + cell);
        const Value first = let("cell", row + depth(corner.step, corner.k + k));
        for (u32 plane = 0;
             plane < std::min(patch.outer, kCell.outer) * planes_per_row(format_.type); ++plane) {
          fetched.push_back(array_.load(first + plane * kCellsInBlock));
        }
      }
    }
    return fetched;
  }

  Patch decode(const Values& fetched, const Corner& corner, DType type) const override {
    const PatchShape shape = window_.patch;
    const Values words = flatten(fetched);
    const u32 row_words = kCell.depth / per_word(format_.type);
    Patch patch{format_.type, true, shape.depth, std::vector<Values>(shape.outer)};
    for (u32 i = 0; i < words.size(); ++i) {
      const u32 k = i / row_words / shape.outer * kCell.depth;
      patch.lines[i / row_words % shape.outer].push_back(
          overhangs_k() ? let("inside", select(corner.step + corner.k + k < padded_k_, words[i], 0))
                        : words[i]);
    }
    return patch.converted(type);
  }

 private:
  bool overhangs_k() const { return padded_k_ % window_.group.depth != 0; }

  /// Vectors from the start of a row to `k`, or to the row's end if that comes first.
  Value depth(const Value& step, const Value& k) const {
    const DType type = format_.type;
    if (overhangs_k())
      return vectors_to_depth(type, let("k", min(step + k, padded_k_ - kCell.depth)));
    return vectors_to_depth(type, k) +
           vectors_to_depth(type, let("step", min(step, padded_k_ - window_.group.depth)));
  }

  WeightFormat format_;
  Window window_;
  u32 padded_n_;
  u32 padded_k_;
  Array array_;
};

}  // namespace

std::unique_ptr<Operand> open_packed(const WeightFormat& format, const Window& window) {
  return std::make_unique<Packed>(format, window);
}

}  // namespace anygemm
