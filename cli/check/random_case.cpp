#include "check/random_case.h"

#include <algorithm>
#include <cmath>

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

bool has_unit(const ag_device_info& device, ag_type input) {
  return std::ranges::count(std::span(device.matrix_units, device.matrix_unit_count), input,
                            &ag_matrix_unit::input) > 0;
}

void choose_float_types(Random& random, const ag_device_info& device, ag_gemm& gemm) {
  gemm.a.type = float_type(random);
  gemm.b.type = random.one_in(2) ? gemm.a.type : float_type(random);
  if (random.one_in(5)) gemm.flags = random.between(1, AG_ALLOW_F16_OPERANDS | AG_ALLOW_F16_SUMS);
  if (gemm.route != AG_ROUTE_MATRIX) return;

  std::vector<ag_matrix_unit> units(device.matrix_units,
                                    device.matrix_units + device.matrix_unit_count);
  std::erase_if(units, [](const ag_matrix_unit& unit) { return unit.input == AG_I8; });
  const ag_matrix_unit unit = random.pick(units);
  gemm.a.type = gemm.b.type = unit.input;
  gemm.flags = unit.sum == AG_F16 ? AG_ALLOW_F16_SUMS : 0;
  if (unit.input == AG_F16 && random.one_in(4)) {
    gemm.flags |= AG_ALLOW_F16_OPERANDS;
    (random.one_in(2) ? gemm.a : gemm.b).type = AG_F32;
  }
}

ag_type byte_type(Random& random) { return random.pick<ag_type>({AG_I8, AG_U8}); }

ag_affine random_affine(Random& random, ag_type type, double scale) {
  const int32_t lowest = type == AG_U8 ? 0 : -128;
  const auto zero = lowest + static_cast<int32_t>(random.between(0, 255));
  return {static_cast<float>(scale * std::abs(random.term())), random.one_in(3) ? 0 : zero};
}

/// Makes A bytes, or has it quantised.
void choose_integer_a(Random& random, ag_gemm& gemm) {
  gemm.quantize =
      random.pick<ag_quantize_mode>({AG_QUANTIZE_NONE, AG_QUANTIZE_NONE, AG_QUANTIZE_FIXED,
                                     AG_QUANTIZE_PER_ROW, AG_QUANTIZE_GIVEN_ROWS});
  if (gemm.quantize == AG_QUANTIZE_NONE) gemm.a.type = byte_type(random);
  if (gemm.quantize <= AG_QUANTIZE_FIXED) {
    gemm.a_affine = random_affine(random, gemm.a.type, 1.0 / 64);
  }
  gemm.a_scales = {float_type(random), 1, 2};
  gemm.a_zero_points = {random.pick<ag_type>({AG_I8, AG_I32, AG_F16}), 0, 1};
}

void choose_scheme(Random& random, ag_scheme scheme, ag_weights_desc& desc) {
  desc.scheme = scheme;
  uint64_t multiple = scheme >= AG_Q4_0 ? 32 : 1;
  if (scheme >= AG_Q4_K && scheme <= AG_Q6_K) multiple = 256;
  if (scheme == AG_Q4GSW) {
    multiple = desc.group_size = random.pick<uint64_t>({3, 4, 16, 24, 32, 32, 32, 128});
  }
  if (scheme == AG_NBITS4 || scheme == AG_NBITS8) {
    desc.group_size = 16 << random.between(0, 3);
    desc.zero_points.type = random.pick<ag_type>({AG_NONE, AG_U8, AG_U8, float_type(random)});
  }
  if (has_scales(scheme)) desc.scales.type = float_type(random);
  desc.k = (desc.k + multiple - 1) / multiple * multiple;
}

void pack_b(Random& random, bool aligned, ag_scheme scheme, Case& result) {
  ag_gemm& gemm = result.gemm;
  ag_weights_desc desc{.n = gemm.n, .k = gemm.k, .count = 1, .values = {gemm.b.type}};
  gemm.b = {};
  for (size_t axis = gemm.batch_rank; axis-- > 0;) {
    if (result.is_grouped() || random.one_in(2)) continue;
    gemm.b.batch_stride[axis] = desc.count;
    desc.count *= gemm.batch[axis];
  }
  if (result.is_grouped()) {
    desc.count = random.between(1, 9);
    result.expert_ids = [seed = result.seed, count = desc.count](const Index& i) {
      // Some experts get no rows.
      const uint64_t id = Random(seed + i.row * 3 + i.batch).next() % count / (1 + seed % 3);
      return static_cast<double>(id);
    };
  }
  desc.gated = random.one_in(6) ? 1 : 0;
  desc.count <<= desc.gated;
  if (random.one_in(6)) desc.storage = AG_IMAGE_2D;
  choose_scheme(random, scheme, desc);
  const ag_weights_shapes shapes = ag::describe(desc);
  const auto scatter = [&](ag_matrix& layout, const ag_shape& shape) {
    layout = random_layout(random, layout.type, shape.rows, shape.columns, {&desc.count, 1},
                           aligned, false);
  };
  scatter(desc.values, shapes.values);
  scatter(desc.scales, shapes.scales);
  scatter(desc.zero_points, shapes.zero_points);
  result.weights = desc;
  gemm.k = desc.k;

  if (result.is_integer() || result.is_gated() || result.is_grouped() || !random.one_in(4)) return;
  std::swap(gemm.n, gemm.k);
  gemm.backward = 1;
}

/// Chooses the types of A and B, and B's scheme if it is packed. Each scheme has its turn.
std::optional<ag_scheme> choose_operands(Random& random, Family family,
                                         const ag_device_info& device, Case& result) {
  ag_gemm& gemm = result.gemm;
  choose_float_types(random, device, gemm);
  const bool on_matrices = gemm.route == AG_ROUTE_MATRIX;
  const bool integers = family == Family::Integer && (!on_matrices || has_unit(device, AG_I8));
  if (integers) choose_integer_a(random, gemm);
  if (family == Family::Float || (integers && random.one_in(2))) {
    if (integers) {
      gemm.b.type = byte_type(random);
      gemm.b_affine = random_affine(random, gemm.b.type, 1.0 / 64);
    }
    return random.one_in(2) ? std::optional<ag_scheme>(AG_PLAIN) : std::nullopt;
  }
  if (on_matrices) gemm.flags |= AG_ALLOW_F16_OPERANDS;
  if (integers && !random.one_in(4)) {
    return random.pick<ag_scheme>({AG_Q4GSW, AG_Q4GSW, AG_Q8CSW, AG_QCS4W});
  }
  return AG_Q4GSW + result.seed % (AG_MXFP4 - AG_Q4GSW + 1);
}

ag_type choose_output_type(Random& random, Case& result) {
  if (!result.is_integer() || result.is_grouped() || random.one_in(2)) return float_type(random);
  ag_gemm& gemm = result.gemm;
  if (gemm.quantize == AG_QUANTIZE_NONE && !result.is_gated() &&
      (!result.weights || result.weights->scheme == AG_PLAIN)) {
    gemm.a_affine.scale = gemm.b_affine.scale = 1;
    return AG_I32;
  }
  const ag_type type = byte_type(random);
  gemm.out_affine = random_affine(random, type, std::sqrt(static_cast<double>(gemm.k)) / 64);
  return type;
}

/// `spare` is how many more bindings the device has.
void choose_epilogue(Random& random, bool aligned, uint32_t spare, Case& result) {
  ag_gemm& gemm = result.gemm;
  if (random.one_in(2)) gemm.alpha = static_cast<float>(2 * random.term());
  if (random.one_in(3)) gemm.activation = random.between(AG_RELU, AG_SILU);
  // A product of two sums would pass the range of f16.
  if (result.is_gated()) gemm.alpha /= 64;
  if (spare > 0 && random.one_in(5)) {
    gemm.residual =
        random_layout(random, float_type(random), gemm.m, gemm.n, result.batch(), aligned, true);
    --spare;
  }
  if (spare == 0 || result.is_gated() || random.one_in(3)) return;

  gemm.beta = random.pick<float>({1, 0, -0.75});
  result.in_place = gemm.out.type <= AG_BF16 && random.one_in(4);
  gemm.c = random_layout(random, float_type(random), gemm.m, gemm.n, result.batch(), aligned, true);
  if (random.one_in(2)) gemm.c.row_stride = 0;
  if (random.one_in(4)) gemm.c.column_stride = 0;
  if (result.in_place) gemm.c = gemm.out;
}

}  // namespace

Case random_case(uint64_t seed, Family family, ag_route route, const ag_device_info& device) {
  Random random(seed);
  Case result{.gemm = ag_gemm_dense(AG_F32, 0, 0, 0),
              .margin = random.pick<uint64_t>({0, 64}),
              .seed = seed};
  ag_gemm& gemm = result.gemm;
  gemm.route = route;
  const bool aligned = random.one_in(2);
  gemm.m = random_size(random, aligned && random.one_in(2), 150);
  gemm.n = random_size(random, aligned, 300);
  gemm.k = random_size(random, aligned, random.one_in(4) ? 1200 : 200);
  gemm.batch_rank = random.pick<uint32_t>({0, 0, 0, 1, 2, 3});
  for (uint32_t axis = 0; axis < gemm.batch_rank; ++axis) gemm.batch[axis] = random.between(1, 3);
  if (gemm.batch_rank > 1) gemm.m = gemm.m % 40 + 1;

  const std::optional<ag_scheme> scheme = choose_operands(random, family, device, result);
  const std::vector<uint64_t> batch = result.batch();
  result.in_arena = random.one_in(4);
  if (scheme && gemm.batch_rank <= 1 && device.max_bindings > 4 && random.one_in(5)) {
    gemm.expert_ids = random_layout(random, AG_I32, gemm.m, 1, batch, false, false);
  }
  if (scheme) {
    pack_b(random, aligned, *scheme, result);
  } else {
    gemm.b = random_layout(random, gemm.b.type, gemm.k, gemm.n, batch, aligned, true);
  }
  if (gemm.backward != 0 && route == AG_ROUTE_MATRIX) gemm.flags |= AG_ALLOW_F16_OPERANDS;
  gemm.a = random_layout(random, gemm.a.type, gemm.m, gemm.k, batch, aligned, true);
  gemm.out = random_layout(random, choose_output_type(random, result), gemm.m, gemm.n, batch,
                           aligned, false);
  if (gemm.out.type != AG_I32) {
    choose_epilogue(random, aligned, device.max_bindings - (result.is_grouped() ? 4 : 3), result);
  }
  return result;
}

bool is_usable(ag_route route, Family family, const ag_device_info& device) {
  if (route != AG_ROUTE_MATRIX || family == Family::Float) return is_usable(route, device);
  return std::ranges::count(std::span(device.matrix_units, device.matrix_unit_count), AG_F32,
                            &ag_matrix_unit::sum) > 0;
}

bool is_usable(ag_route route, const ag_device_info& device) {
  return route != AG_ROUTE_MATRIX || has_unit(device, AG_F16) || has_unit(device, AG_F32);
}

}  // namespace check
