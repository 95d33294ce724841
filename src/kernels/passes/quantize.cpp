// From floats W[n, k] on port A to q4gsw's or q8csw's own tensors.
#include "kernels/passes/passes.h"
#include "kernels/passes/team.h"
#include "kernels/result.h"
#include "kernels/rounding.h"
#include "kernels/schedule.h"

namespace anygemm {

using namespace shader;

namespace {

/// The nearest value of `type` could be far too small, or 0, among fp16's subnormals.
Value rounded_up(DType type, const Value& scale) {
  const Value nearest = let("nearest", pack_all(type, {scale})[0]);
  const Value short_of = unpack(type, nearest, 0) < scale * (1 - 0x1p-22F);
  return let("scale", unpack(type, nearest + select(short_of, 1, 0), 0));
}

}  // namespace

Kernel generate(const ScalesKernel& kernel) {
  return build(ScalesKernel::kInvocations, [&] {
    // Rows of the grid are groups, as in the tensor of scales.
    const Tile tile = claim_tile(live_sizes(), {kernel.tile(), true});
    const Team team(kernel.team, ScalesKernel::kInvocations);
    const Value n = let("n", tile.column + team.index());
    const Value size = param(Param::GroupSize);
    const ResultMatrix floats({kernel.floats}, Port::A, tile.origin(Port::A));

    // Sizes are compared by their bits, so that a NaN wins and marks the group.
    const auto top = static_cast<float>((1U << (kernel.bits - 1)) - 1);
    const Var largest("largest", 0);
    team.share(select(n < tile.sizes.n, size, 0), 1, [&](const Value& i) {
      const Value w = let("w", floats.load(n, tile.row * size + i)[0]);
      const Value steps = select(w < 0.0F, -1 / (kernel.bits == 4 ? top + 1 : top), 1 / top);
      largest.set(max(largest, bitcast(kU32, w * steps) & 0x7FFFFFFF));
    });
    const Value scale = rounded_up(kernel.scales, bitcast(kF32, team.reduce({largest}, max)[0]));
    when(team.leads() && n < tile.sizes.n, [&] {
      ResultMatrix({kernel.scales}, Port::Out, tile.origin(Port::Out)).store(tile.row, n, {scale});
    });
  });
}

Kernel generate(const CodesKernel& kernel) {
  const Extent size = kernel.tile();
  const u32 width = kernel.codes.width();
  return build(size.n / width, [&] {
    // Columns of the grid are bytes.
    const Tile tile = claim_tile(live_sizes(), {size, true});
    const Value first = let("first", tile.column + invocation_index() * width);
    return_if(tile.sizes.n <= first);
    const ResultMatrix floats({kernel.floats}, Port::A, tile.origin(Port::A));
    const ResultMatrix scales({kernel.scales}, Port::B, tile.origin(Port::B));

    const int lowest = -(1 << (kernel.bits - 1));
    const auto code = [&](const Value& index) {
      const Value k = let("k", min(index, tile.sizes.k - 1));
      const Value w = let("w", floats.load(tile.row, k)[0]);
      const Value scale = let("scale", scales.load(k / param(Param::GroupSize), tile.row)[0]);
      // Only near a tie do the last bits of the quotient matter.
      const Var steps("steps", w / scale);
      when(0.499F < abs(steps - round(steps)), [&] { steps.set(exact_quotient(w, scale)); });
      const Value rounded = to_code(select(is_nan(steps), 0.0F, steps), 0, lowest, -lowest - 1);
      return select(equal(scale, 0.0F), 0, rounded);
    };
    Values bytes;
    for (u32 i = 0; i < width; ++i) {
      if (kernel.bits == 8) {
        bytes.push_back(code(first + i));
        continue;
      }
      const Value k = (first + i) * 2;
      const Value low = code(k) + 8;
      bytes.push_back(low | select(k + 1 < tile.sizes.k, (code(k + 1) + 8) << 4, 0));
    }
    ResultMatrix(kernel.codes, Port::Out, tile.origin(Port::Out)).store(tile.row, first, bytes);
  });
}

}  // namespace anygemm
