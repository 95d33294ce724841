#include "api/convert.h"

#include <algorithm>

namespace anygemm {

static_assert(static_cast<ag_status>(Status::Internal) == AG_INTERNAL_ERROR);
static_assert(static_cast<ag_type>(DType::I32) == AG_I32);
static_assert(static_cast<ag_route>(Route::Skinny) == AG_ROUTE_SKINNY);
static_assert(static_cast<ag_activation>(Activation::Silu) == AG_SILU);
static_assert(static_cast<ag_device_kind>(DeviceKind::Software) == AG_SOFTWARE_DEVICE);
static_assert(static_cast<ag_quantize_mode>(Quantize::GivenRows) == AG_QUANTIZE_GIVEN_ROWS);
static_assert(kMaxBatchRank == AG_MAX_BATCH_RANK);

namespace {

/// The same as the other to_view(), for a matrix that may be an image.
View to_view(const ag_matrix& matrix, const char* name, u64 rows, u64 columns) {
  constexpr u64 kLongestSide = 1 << 20;
  if (matrix.storage == AG_BUFFER) return anygemm::to_view(matrix, name);
  require(matrix.storage <= AG_IMAGE_3D, name, ".storage is ", matrix.storage,
          ", which is not an ag_storage");
  require(matrix.type == AG_F32 || matrix.type == AG_F16, name, " is an image, and its type is ",
          ag_type_name(matrix.type), "; expected f32 or f16");
  require(matrix.offset == 0 && std::max(rows, columns) <= kLongestSide, name,
          " is an image, which has offset 0 and at most ", kLongestSide, " rows and columns");
  const bool layered = matrix.storage == AG_IMAGE_3D;
  // Rows hold whole 16-byte vectors, as aligned operands' do.
  const u64 row_stride = std::bit_ceil(std::max<u64>(columns, 16));
  View view{.type = static_cast<DType>(matrix.type),
            .row_stride = row_stride,
            .column_stride = 1,
            .image = {layered ? 3U : 2U, log2_of(row_stride / 4),
                      layered ? log2_of(std::bit_ceil(rows)) : 0}};
  for (u32 i = 0; i < kMaxBatchRank && layered; ++i) {
    view.batch_stride[i] = saturating_mul(matrix.batch_stride[i], row_stride * view.image.height());
  }
  return view;
}

void copy_text(const std::string& text, std::span<char> zeroed) {
  text.copy(zeroed.data(), zeroed.size() - 1);
}

}  // namespace

std::optional<Route> to_route(ag_route route) {
  require(route <= AG_ROUTE_SKINNY, "route is ", route, ", which is not an ag_route");
  return route == AG_ROUTE_AUTO ? std::nullopt : std::optional(static_cast<Route>(route));
}

View to_view(const ag_matrix& matrix, const char* name) {
  require(ag_type_size(matrix.type) > 0, name, ".type is ", matrix.type, ", which is not a type");
  require(matrix.storage == AG_BUFFER, name, ".storage is ", matrix.storage,
          ", and it must be a buffer");
  return {static_cast<DType>(matrix.type), matrix.offset, matrix.row_stride, matrix.column_stride,
          std::to_array(matrix.batch_stride)};
}

MatrixUnit to_unit(const ag_matrix_unit& unit) {
  for (const u32 size : {unit.m, unit.n, unit.k}) {
    require(size >= 1 && size <= 256, "a matrix unit has the size ", size, "; expected 1 to 256");
  }
  return {{unit.m, unit.n, unit.k},
          to_view({unit.input}, "a matrix unit's input").type,
          to_view({unit.sum}, "a matrix unit's sum").type};
}

Problem to_problem(const ag_gemm& gemm) {
  require(gemm.batch_rank <= kMaxBatchRank, "batch_rank is ", gemm.batch_rank, "; the limit is ",
          kMaxBatchRank);
  require(gemm.activation <= AG_SILU, "activation is ", gemm.activation,
          ", which is not an ag_activation");
  require(gemm.flags <= (AG_ALLOW_F16_OPERANDS | AG_ALLOW_F16_SUMS), "flags is ", gemm.flags,
          ", which has unknown bits");
  require(gemm.quantize <= AG_QUANTIZE_GIVEN_ROWS, "quantize is ", gemm.quantize,
          ", which is not an ag_quantize_mode");
  const bool gated = gemm.weights != nullptr && gemm.weights->format.gated;
  Problem problem{.m = gemm.m,
                  .n = saturating_mul(gemm.n, gated ? 2 : 1),
                  .k = gemm.k,
                  .min_m = gemm.min_m == 0 ? gemm.m : gemm.min_m,
                  .batch = {gemm.batch_rank, std::to_array(gemm.batch)},
                  .a = to_view(gemm.a, "a", gemm.m, gemm.k),
                  .b = gemm.weights != nullptr
                           ? View{.batch_stride = std::to_array(gemm.b.batch_stride)}
                           : to_view(gemm.b, "b", gemm.k, gemm.n),
                  .backward = gemm.backward != 0,
                  .out = to_view(gemm.out, "out", gemm.m, gemm.n),
                  .alpha = gemm.alpha,
                  .beta = gemm.beta,
                  .activation = static_cast<Activation>(gemm.activation),
                  .allow_f16_operands = (gemm.flags & AG_ALLOW_F16_OPERANDS) != 0,
                  .allow_f16_sums = (gemm.flags & AG_ALLOW_F16_SUMS) != 0,
                  .quantize = static_cast<Quantize>(gemm.quantize),
                  .a_affine = {gemm.a_affine.scale, gemm.a_affine.zero_point},
                  .b_affine = {gemm.b_affine.scale, gemm.b_affine.zero_point},
                  .out_affine = {gemm.out_affine.scale, gemm.out_affine.zero_point}};
  if (gemm.quantize == AG_QUANTIZE_GIVEN_ROWS) {
    problem.rows = {to_view(gemm.a_scales, "a_scales"),
                    to_view(gemm.a_zero_points, "a_zero_points")};
  }
  if (gemm.weights != nullptr) problem.weights = gemm.weights->format;
  if (gemm.c.type != AG_NONE && gemm.beta != 0) problem.c = to_view(gemm.c, "c");
  if (gemm.residual.type != AG_NONE) {
    problem.residual = to_view(gemm.residual, "residual", gemm.m, gemm.n);
  }
  if (gemm.expert_ids.type != AG_NONE) {
    problem.experts = {to_view(gemm.expert_ids, "expert_ids"),
                       problem.weights ? problem.weights->count : 0};
  }
  validate(problem);
  return problem;
}

Request to_request(const ag_gemm& gemm, const Device& device) {
  Request request{.route = to_route(gemm.route), .tuning = device.tuning()};
  if (gemm.tactic != nullptr) {
    request.tactic = parse_tactic(gemm.tactic);
    require(request.route.value_or(request.tactic->route) == request.tactic->route, "tactic ",
            gemm.tactic, " is not of the forced route, ", ag_route_name(gemm.route));
  } else if (!request.route) {
    request.route = device.forced_route();
  }
  return request;
}

ag_device_info to_c(const DeviceCaps& caps) {
  ag_device_info info{.kind = static_cast<ag_device_kind>(caps.kind),
                      .cores = caps.cores,
                      .subgroup_size = caps.subgroup_size,
                      .max_invocations = caps.max_invocations,
                      .max_shared_bytes = caps.max_shared_bytes,
                      .max_bindings = caps.max_bindings,
                      .max_binding_bytes = caps.max_binding_bytes,
                      .max_buffer_bytes = caps.max_buffer_bytes,
                      .float16 = caps.float16 ? 1U : 0U,
                      .integer_dot = caps.integer_dot ? 1U : 0U,
                      .calibrated = caps.calibrated ? 1U : 0U};
  copy_text(caps.name, info.name);
  copy_text(caps.driver, info.driver);
  for (const MatrixUnit& unit : caps.matrix_units) {
    if (info.matrix_unit_count == AG_MAX_MATRIX_UNITS) break;
    info.matrix_units[info.matrix_unit_count++] = {unit.shape.m,
                                                   unit.shape.n,
                                                   unit.shape.k,
                                                   static_cast<ag_type>(unit.input),
                                                   static_cast<ag_type>(unit.sum),
                                                   unit.b_lanes ? 1U : 0U};
  }
  return info;
}

ag_tactic to_c(const Estimate& estimate) {
  ag_tactic tactic{.route = static_cast<ag_route>(estimate.tactic.route),
                   .predicted_us = estimate.microseconds};
  copy_text(name_of(estimate.tactic), tactic.name);
  return tactic;
}

}  // namespace anygemm
