#include "check/random_case.h"

namespace check {
namespace {

ag_type float_type(Random& random) { return random.pick<ag_type>({AG_F32, AG_F16, AG_BF16}); }

uint64_t random_size(Random& random, bool aligned, uint64_t largest) {
  if (aligned) return 8 * random.between(1, largest / 8);
  return random.one_in(4) ? random.between(1, 5) : random.between(1, largest);
}

/// Row-major or transposed, with gaps between lines and matrices. Each batch dimension of an
/// input may be broadcast.
ag_matrix random_layout(Random& random, ag_type type, uint64_t rows, uint64_t columns,
                        std::span<const uint64_t> batch, bool aligned, bool input) {
  const auto gap = [&] { return random.one_in(2) ? 0 : random.between(1, 3) * (aligned ? 16 : 1); };
  ag_matrix layout{type, gap(), columns + gap(), 1};
  uint64_t size = rows * layout.row_stride;
  if (random.one_in(3)) {
    layout = {type, gap(), 1, rows + gap()};
    size = columns * layout.column_stride;
  }
  for (size_t axis = batch.size(); axis-- > 0;) {
    if (input && random.one_in(3)) continue;
    layout.batch_stride[axis] = size + gap();
    size = layout.batch_stride[axis] * batch[axis];
  }
  return layout;
}

void choose_operand_types(Random& random, const ag_device_info& device, ag_gemm& gemm) {
  gemm.a.type = float_type(random);
  gemm.b.type = random.one_in(2) ? gemm.a.type : float_type(random);
  if (random.one_in(5)) gemm.flags = random.between(1, AG_ALLOW_F16_OPERANDS | AG_ALLOW_F16_SUMS);
  if (gemm.route != AG_ROUTE_MATRIX) return;

  const ag_matrix_unit& unit = device.matrix_units[random.next() % device.matrix_unit_count];
  gemm.a.type = gemm.b.type = unit.input;
  gemm.flags = unit.sum == AG_F16 ? AG_ALLOW_F16_SUMS : 0;
  if (unit.input == AG_F16 && random.one_in(4)) {
    gemm.flags |= AG_ALLOW_F16_OPERANDS;
    (random.one_in(2) ? gemm.a : gemm.b).type = AG_F32;
  }
}

void pack_b(Random& random, bool aligned, Case& result) {
  ag_gemm& gemm = result.gemm;
  uint64_t count = 1;
  for (size_t axis = gemm.batch_rank; axis-- > 0;) {
    const bool shared = random.one_in(2);
    gemm.b.batch_stride[axis] = shared ? 0 : count;
    count *= shared ? 1 : gemm.batch[axis];
  }
  result.weights = {
      .n = gemm.n,
      .k = gemm.k,
      .count = count,
      .values = random_layout(random, gemm.b.type, gemm.n, gemm.k, {&count, 1}, aligned, false)};
}

void choose_epilogue(Random& random, bool aligned, Case& result) {
  ag_gemm& gemm = result.gemm;
  if (random.one_in(2)) gemm.alpha = static_cast<float>(2 * random.term());
  if (random.one_in(3)) gemm.activation = random.between(AG_RELU, AG_SILU);
  if (random.one_in(3)) return;
  gemm.beta = random.pick<float>({1, 0, -0.75});
  result.in_place = random.one_in(4);
  gemm.c = random_layout(random, float_type(random), gemm.m, gemm.n, result.batch(), aligned, true);
  if (random.one_in(2)) gemm.c.row_stride = 0;
  if (random.one_in(4)) gemm.c.column_stride = 0;
  if (result.in_place) gemm.c = gemm.out;
}

}  // namespace

Case random_case(uint64_t seed, ag_route route, const ag_device_info& device) {
  Random random(seed);
  Case result{
      .gemm = {.alpha = 1, .route = route}, .margin = random.pick<uint64_t>({0, 64}), .seed = seed};
  ag_gemm& gemm = result.gemm;
  const bool aligned = random.one_in(2);
  gemm.m = random_size(random, aligned && random.one_in(2), 150);
  gemm.n = random_size(random, aligned, 300);
  gemm.k = random_size(random, aligned, random.one_in(4) ? 1200 : 200);
  gemm.batch_rank = random.pick<uint32_t>({0, 0, 0, 1, 2, 3});
  for (uint32_t axis = 0; axis < gemm.batch_rank; ++axis) gemm.batch[axis] = random.between(1, 3);
  if (gemm.batch_rank > 1) gemm.m = gemm.m % 40 + 1;

  choose_operand_types(random, device, gemm);
  const std::vector<uint64_t> batch = result.batch();
  gemm.a = random_layout(random, gemm.a.type, gemm.m, gemm.k, batch, aligned, true);
  gemm.b = random_layout(random, gemm.b.type, gemm.k, gemm.n, batch, aligned, true);
  gemm.out = random_layout(random, float_type(random), gemm.m, gemm.n, batch, aligned, false);
  if (random.one_in(2)) pack_b(random, aligned, result);
  choose_epilogue(random, aligned, result);
  return result;
}

bool is_usable(ag_route route, const ag_device_info& device) {
  return route != AG_ROUTE_MATRIX || device.matrix_unit_count > 0;
}

}  // namespace check
