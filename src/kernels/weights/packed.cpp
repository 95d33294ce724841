#include "kernels/weights/packed.h"

#include "kernels/weights/decoder.h"

namespace anygemm {

using namespace shader;

namespace {

/// Zeroes a word unless `inside`. A's zeros would do, were it not for infinities in B.
void mask(Value& word, const Value& inside) { word = let("inside", select(inside, word, 0)); }

/// W as [outer, k].
class Packed final : public Operand {
 public:
  Packed(const WeightFormat& format, const Window& window, bool whole)
      : format_(format), window_(window), cells_(format, window) {
    if (format.quantization) decoder_.emplace(cells_, *format.quantization, window.type, whole);
  }

  Values fetch(const Corner& corner) const override {
    Values fetched;
    for (u32 k = 0; k < window_.patch.depth; k += kCell.depth) {
      for (u32 n = 0; n < window_.patch.outer; n += rows()) {
        const Corner at{corner.outer + n, corner.k + k, corner.step};
        const Values cell = decoder_ ? decoder_->fetch(at) : cells_.planes(at, rows());
        fetched.insert(fetched.end(), cell.begin(), cell.end());
      }
    }
    return fetched;
  }

  Patch decode(const Values& fetched, const Corner& corner) const override {
    const PatchShape shape = window_.patch;
    const auto loads = std::ssize(fetched) / (shape.depth / kCell.depth * shape.outer / rows());
    Patch patch{decoder_ ? window_.type : format_.type, true, shape.depth,
                std::vector<Values>(shape.outer)};
    auto next = fetched.begin();
    for (u32 k = 0; k < shape.depth; k += kCell.depth) {
      for (u32 n = 0; n < shape.outer; next += loads) {
        for (const Values& row : decode_cell({next, next + loads}, corner.step + corner.k + k)) {
          Values& line = patch.lines[n++];
          line.insert(line.end(), row.begin(), row.end());
        }
      }
    }
    return patch.converted(window_.type);
  }

 private:
  u32 rows() const { return std::min(window_.patch.outer, kCell.outer); }

  std::vector<Values> decode_cell(const Values& fetched, const Value& k) const {
    if (decoder_) return decoder_->decode(fetched);
    std::vector<Values> lines(rows());
    u32 index = 0;
    for (Value& word : flatten(fetched)) {
      if (cells_.overhangs_k()) mask(word, k < cells_.layout().padded_k());
      lines[index++ / cells_.layout().row_words()].push_back(word);
    }
    return lines;
  }

  WeightFormat format_;
  Window window_;
  Cells cells_;
  std::optional<Decoder> decoder_;
};

/// W as [k, outer], for the backward pass. Rows are then summed over, so their channel factors
/// cannot wait for the epilogue.
class Backward final : public Operand {
 public:
  Backward(const WeightFormat& format, const Window& window)
      : window_(window), forward_(format, turned(window), true) {}

  Values fetch(const Corner& corner) const override { return forward_.fetch(turned(corner)); }

  Patch decode(const Values& fetched, const Corner& corner) const override {
    Patch patch = forward_.decode(fetched, turned(corner));
    patch.along_k = false;
    for (u32 k = 0; k < patch.lines.size() && !window_.whole_steps; ++k) {
      for (Value& word : patch.lines[k]) mask(word, corner.step + corner.k + k < window_.k_size);
    }
    return patch;
  }

 private:
  static Corner turned(const Corner& corner) { return {corner.step + corner.k, corner.outer}; }

  static Window turned(Window window) {
    std::swap(window.outer_size, window.k_size);
    window.patch = {window.patch.depth, window.patch.outer};
    // Steps move down the rows, and the last prefetch lies past them: clamp along both axes.
    window.group = {kAnywhere, kAnywhere};
    window.whole_steps = false;
    return window;
  }

  Window window_;
  Packed forward_;
};

}  // namespace

std::unique_ptr<Operand> open_packed(const PackedSpec& spec, const Window& window) {
  if (spec.backward) return std::make_unique<Backward>(spec.format, window);
  return std::make_unique<Packed>(spec.format, window, false);
}

}  // namespace anygemm
