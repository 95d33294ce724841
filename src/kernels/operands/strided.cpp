#include "kernels/operands/strided.h"

#include "kernels/memory.h"
#include "kernels/routing.h"

#include <algorithm>

namespace anygemm {

using namespace shader;

namespace {

/// Reads lines with clamped addresses and no branch, then zeroes whatever lies past the end of k.
class Strided final : public Operand {
 public:
  Strided(const StridedSpec& spec, const Window& window)
      : spec_(spec),
        window_(window),
        per_(per_word(spec.type)),
        line_count_(spec.along_k ? window.patch.outer : window.patch.depth),
        length_(spec.along_k ? window.patch.depth : window.patch.outer),
        aligned_(spec.aligned && std::has_single_bit(length_) && length_ >= per_),
        vector_(aligned_ ? std::min(length_, 4 * per_) : per_),
        stride_(param(window.port, spec.along_k ? Place::RowStride : Place::ColumnStride)),
        memory_(name_of(window.port), window.port, word_vector(vector_ / per_),
                {spec.image, spec.type, window.by_address}) {}

  Values fetch(const Corner& corner) const override {
    // With whole steps, only a prefetch can pass the end of k, and then all of it does.
    const bool whole = window_.whole_steps;
    const Value step = whole ? min(corner.step, window_.k_size - window_.group.depth) : corner.step;
    const Value size = spec_.along_k ? window_.k_size : window_.outer_size;
    const auto clamped = [&](const Value& index, const Value& last) {
      return whole && spec_.along_k ? index : min(index, last);
    };
    const auto position = [&](u32 unit) {
      return spec_.along_k ? corner.k / unit + step / unit : corner.outer / unit;
    };

    Values fetched;
    for (u32 line = 0; line < line_count_; ++line) {
      const Value index = line_index({corner.outer, corner.k, step}, line);
      if (aligned_) {
        const Value start = let("line", line_start(index, vector_));
        for (u32 i = 0; i < length_ / vector_; ++i) {
          fetched.push_back(
              memory_.load(start + clamped(position(vector_) + i, size / vector_ - 1)));
        }
        continue;
      }
      // A run that starts inside a word reaches into one word more.
      const Value start = let("line", line_start(index, 1));
      const Value first = let("first_word", (start + position(1)) / per_);
      const Value last = let("last_word", (start + size - 1) / per_);
      for (u32 i = 0; i < words_in_line(); ++i) {
        fetched.push_back(memory_.load(clamped(first + i, last)));
      }
      if (per_ > 1) fetched.push_back(memory_.load(min(first + words_in_line(), last)));
    }
    return fetched;
  }

  Patch decode(const Values& fetched, const Corner& corner) const override {
    const Values words = flatten(fetched);
    const u32 fetched_per_line = words.size() / line_count_;
    Patch patch{spec_.type, spec_.along_k, length_, {}};
    for (u32 line = 0; line < line_count_; ++line) {
      const auto first = words.begin() + static_cast<std::ptrdiff_t>(line) * fetched_per_line;
      Values run(first, first + fetched_per_line);
      if (run.size() > words_in_line()) run = realigned(run, corner, line);
      if (!window_.whole_steps) {
        for (u32 i = 0; i < run.size(); ++i) {
          run[i] = let("inside", masked(run[i], corner, line, i));
        }
      }
      patch.lines.push_back(std::move(run));
    }
    return patch.converted(window_.type);
  }

 private:
  u32 words_in_line() const { return ceil_div(length_, per_); }

  Value line_index(const Corner& corner, u32 line) const {
    if (spec_.along_k) return min(corner.outer + line, window_.outer_size - 1);
    const Value k = corner.k + corner.step + line;
    return window_.whole_steps ? k : min(k, window_.k_size - 1);
  }

  /// In units of so many elements.
  Value line_start(const Value& index, u32 unit) const {
    if (!window_.sorted) return window_.origin / unit + index * (stride_ / unit);
    const SortedRow home(index);
    return (window_.origin + home.row * stride_ +
            home.slot * param(window_.port, Place::InnerBatchStride)) /
           unit;
  }

  /// Shifts a run's first element down to the start of its first word.
  Values realigned(const Values& run, const Corner& corner, u32 line) const {
    const Value position = length_ % per_ == 0 ? 0 : spec_.along_k ? corner.k : corner.outer;
    const Value start = line_start(line_index(corner, line), 1);
    const Value shift = let("shift", (start + position) % per_ * (32 / per_));
    Values words;
    for (u32 i = 0; i + 1 < run.size(); ++i) {
      words.push_back(let("word", funnel(run[i], run[i + 1], shift)));
    }
    return words;
  }

  Value masked(const Value& word, const Corner& corner, u32 line, u32 index) const {
    const Value& size = window_.k_size;
    if (!spec_.along_k) return select(corner.step + corner.k + line < size, word, 0);
    const Value k = corner.step + corner.k + index * per_ / vector_ * vector_;
    if (aligned_ || per_ == 1) return select(k < size, word, 0);
    const Value surplus = max(k + per_, size) - size;
    return select(k < size, word & (0xFFFFFFFF >> (surplus * (32 / per_) & 31)), 0);
  }

  StridedSpec spec_;
  Window window_;
  u32 per_;  ///< Elements in a word.
  u32 line_count_;
  u32 length_;
  bool aligned_;
  u32 vector_;  ///< Elements in one load.
  Value stride_;
  Memory memory_;
};

}  // namespace

std::unique_ptr<Operand> open_strided(const StridedSpec& spec, const Window& window) {
  return std::make_unique<Strided>(spec, window);
}

Patch read_strided(const StridedSpec& spec, const Tile& tile, Port port, PatchShape patch,
                   const Corner& corner) {
  const Strided operand(spec, {.port = port,
                               .origin = tile.origin(port),
                               .outer_size = port == Port::A ? tile.sizes.m : tile.sizes.n,
                               .k_size = tile.sizes.k,
                               .type = spec.type,
                               .patch = patch});
  return operand.decode(operand.fetch(corner), corner).with_lines_along_k();
}

}  // namespace anygemm
