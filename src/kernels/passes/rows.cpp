// Copies A into the workspace as aligned, padded rows, and quantises it on the way.
#include "kernels/operands/strided.h"
#include "kernels/passes/passes.h"
#include "kernels/passes/team.h"
#include "kernels/result.h"
#include "kernels/rounding.h"
#include "kernels/routing.h"
#include "kernels/weights/layout.h"

namespace anygemm {

using namespace shader;

namespace {

constexpr PatchShape kRun{1, RowsKernel::kRun};

class RowCopier {
 public:
  RowCopier(const RowsKernel& kernel, const Tile& tile)
      : kernel_(kernel),
        tile_(tile),
        team_(kernel.team, kernel.invocations),
        row_(let("row", tile.row + team_.index())),
        out_(Array::output("rows", static_cast<u32>(Port::Out), word_vector(4))),
        start_(let("start", (tile.origin(Port::Out) + row_ * param(Port::Out, Place::RowStride)) /
                                per_vector())),
        source_(tile),
        source_row_(let("source_row", min(row_, tile.sizes.m - 1))),
        exists_(row_ < tile.sizes.m) {
    if (!kernel.sorted) return;
    const SortedRow home(source_row_);
    exists_ = exists_ && home.exists();
    source_row_ = home.row;
    source_.sizes.m = home.row + 1;
    source_.batched = true;
    source_.outer_batch = 0;
    source_.inner_batch = home.slot;
  }

  void copy() const {
    team_.share(end(), kRun.depth,
                [&](const Value& k) { store(k, read(k).converted(kernel_.type).lines[0]); });
  }

  void quantize() const {
    const Affine affine = row_affine();
    // XOR with all ones turns q into -q - 1, and so negates q - zero.
    const Value mirrored =
        kernel_.negatable ? let("mirrored", equal(affine.zero, -128)) : boolean(false);
    const Value mirror = let("mirror", select(mirrored, 0xFFFFFFFF, 0));
    const Var sum("sum", zero(kI32));
    const Var largest("largest", 0);  // Of floats' bits without the sign, where NaNs come last.
    team_.share(end(), kRun.depth, [&](const Value& k) {
      Values values = elements(k);
      for (u32 i = 0; i < values.size(); ++i) {
        // The padding gets the zero point. Floats need no mask for that, since they read as 0.
        Value code;
        if (is_float(kernel_.source.type)) {
          const Value steps = let("steps", values[i] * affine.inverse);
          largest.set(max(largest, bitcast(kU32, steps) << 1));
          code = to_byte(DType::I8, steps, affine.zero);
        } else {
          const Value shifted = values[i] - (lowest_of(kernel_.source.type) + 128);
          code = let("code", select(k + i < tile_.sizes.k, shifted, affine.zero));
        }
        sum.set(sum + code);
        values[i] = is_float(kernel_.type) ? cast(kF32, code - affine.zero) : code;
      }
      Values words = pack_all(kernel_.type, kernel_.for_nibbles ? in_nibble_order(values) : values);
      for (Value& word : words) word = word ^ mirror;
      store(k, words);
    });

    const Value nans = bitcast(kI32, select(is_nan(largest >> 1), 1, 0));
    const Values totals = team_.reduce({sum, nans}, operator+);
    when(team_.leads() && exists_, [&] {
      // A NaN has no code, so it reaches the row's outputs through the scale.
      const Value scale =
          select(equal(totals[1], 0), bitcast(kU32, affine.scale) ^ (mirror << 31), 0x7FC00000);
      const Value centred = totals[0] - affine.zero * bitcast(kI32, end());
      store(end(), {scale, bitcast(kU32, affine.zero) ^ mirror, bitcast(kU32, centred), 0});
    });
  }

 private:
  struct Affine {
    Value scale;
    Value inverse;
    Value zero;
  };

  u32 per_vector() const { return 4 * per_word(kernel_.type); }
  /// Teams without a row have nothing to do, but must still reach the barriers.
  Value end() const { return select(exists_, round_up(tile_.sizes.k, kBlock.depth), 0); }

  Patch read(const Value& k) const {
    return read_strided(kernel_.source, source_, Port::A, kRun, {source_row_, k});
  }
  Values elements(const Value& k) const {
    return unpack_all(kernel_.source.type, read(k).lines[0], kRun.depth);
  }

  void store(const Value& k, const Values& words) const {
    for (u32 i = 0; i < words.size() / 4; ++i) {
      const auto first = words.begin() + 4 * i;
      out_.store(start_ + k / per_vector() + i, make(word_vector(4), Values(first, first + 4)));
    }
  }

  static Values in_nibble_order(const Values& codes) {
    Values ordered(codes.size());
    for (u32 k = 0; k < codes.size(); ++k) {
      ordered[k / 8 * 8 + byte_of_nibble_code(k % 8)] = codes[k];
    }
    return ordered;
  }

  /// The scale and zero point that spread the row's range, which includes 0, over all 256 codes.
  std::pair<Value, Value> fitted() const {
    const Registers reach("reach", {0.0F, 0.0F});
    team_.share(end(), kRun.depth, [&](const Value& k) {
      Values farthest = reach.get();
      for (const Value& x : elements(k)) {
        farthest = {max(farthest[0], 0.0F - x), max(farthest[1], x)};
      }
      reach.set(farthest);
    });
    const Values farthest = team_.reduce(reach.get(), max);
    const Value step = exact_quotient(let("range", farthest[0] + farthest[1]), 255.0F);
    const Value zero_point = to_byte(DType::I8, exact_quotient(farthest[0], step) - 128.0F, 0);
    return {max(step, 6.1e-5F), select(0.0F < step, zero_point, 0)};
  }

  Value given(Port port, DType type) const {
    const ResultMatrix column({type}, port, source_.origin(port));
    return column.load(source_row_, 0)[0];
  }

  Affine row_affine() const {
    // One scale for all rows has gone into alpha.
    if (kernel_.quantize <= Quantize::Fixed) {
      return {1.0F, param(Param::InverseScale), param(Param::AZero)};
    }
    const auto [scale, zero_point] =
        kernel_.quantize == Quantize::PerRow
            ? fitted()
            : std::pair{given(Port::B, kernel_.scales),
                        to_byte(DType::I8, cast(kF32, given(Port::C, kernel_.zeros)), 0)};
    const Value named = let("row_scale", scale);
    return {named, exact_quotient(1.0F, named), let("row_zero", zero_point)};
  }

  const RowsKernel& kernel_;
  Tile tile_;
  Team team_;
  Value row_;
  Array out_;
  Value start_;
  Tile source_;  ///< The matrix that the row comes from.
  Value source_row_;
  Value exists_;
};

}  // namespace

Kernel generate(const RowsKernel& kernel) {
  return build(kernel.invocations, [&] {
    const Sizes sizes{.n = 1, .k = param(Param::K)};
    const RowCopier copier(kernel, claim_tile(sizes, {kernel.tile(), kernel.batched}));
    if (kernel.quantizes()) {
      copier.quantize();
    } else {
      copier.copy();
    }
  });
}

}  // namespace anygemm
