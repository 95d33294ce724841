#include "structs.h"

#include <algorithm>

#include "host_backend.h"

namespace anygemm::js {
namespace {

// In the order of ag_activation and of ag_quantize_mode.
constexpr std::array kActivations{"none", "relu", "gelu", "gelu_tanh", "silu"};
constexpr std::array kQuantizeModes{"none", "fixed", "per-row", "given-rows"};

void update_affine(const Field& object, ag_affine& affine) {
  Fields fields(object);
  fields["scale"].update(affine.scale);
  fields["zeroPoint"].update(affine.zero_point);
  fields.finish();
}

ag_gemm sized_gemm(Fields& fields, ag_type type) {
  const u64 m = fields["m"].as<u64>();
  const Field weights = fields["weights"];
  const bool backward = fields["backward"].is_set();
  if (!weights) {
    ag_gemm gemm = ag_gemm_dense(type, m, fields["n"].as<u64>(), fields["k"].as<u64>());
    gemm.backward = backward ? 1 : 0;
    return gemm;
  }
  ag_gemm gemm =
      (backward ? ag_gemm_backward : ag_gemm_linear)(type, m, weights.handle<ag_weights>());
  fields["n"].update(gemm.n);
  fields["k"].update(gemm.k);
  return gemm;
}

ag_type type_in(const Field& layout, ag_type usual) {
  if (!layout) return AG_NONE;
  const Field type = Fields(layout)["type"];
  return type ? to_type(type) : usual;
}

}  // namespace

void check(ag_status status) {
  if (status != AG_OK) throw Error(static_cast<Status>(status), ag_last_error());
}

ag_type to_type(const Field& name) {
  std::vector<const char*> names;
  for (ag_type type = AG_F32; ag_type_size(type) > 0; ++type) names.push_back(ag_type_name(type));
  return AG_F32 + name.choice(names);
}

ag_route to_route(const Field& name) {
  ag_route route = AG_ROUTE_AUTO;
  if (name) check(ag_route_from_name(name.as<std::string>().c_str(), &route));
  return route;
}

ag_matrix to_matrix(const Field& layout, ag_type type, ag_shape shape, std::span<const u64> batch) {
  Fields fields(layout);
  const bool transposed = fields["transposed"].is_set();
  ag_matrix matrix{.type = fields["type"] ? to_type(fields["type"]) : type,
                   .row_stride = transposed ? 1 : shape.columns,
                   .column_stride = transposed ? shape.rows : 1};
  fields["offset"].update(matrix.offset);
  fields["rowStride"].update(matrix.row_stride);
  fields["columnStride"].update(matrix.column_stride);

  if (const Field strides = fields["batchStrides"]) {
    strides.expect(strides.read_list(matrix.batch_stride) == batch.size(),
                   concat(batch.size(), " strides, one for each axis of the batch"));
  } else if (matrix.row_stride != 0 && matrix.column_stride != 0) {
    u64 stride = std::max(saturating_mul(shape.rows, matrix.row_stride),
                          saturating_mul(shape.columns, matrix.column_stride));
    for (size_t axis = batch.size(); axis-- > 0; stride = saturating_mul(stride, batch[axis])) {
      matrix.batch_stride[axis] = stride;
    }
  }
  fields.finish();
  return matrix;
}

Gemm::Gemm(const Field& object) {
  Fields fields(object);
  const ag_type type = fields["type"] ? to_type(fields["type"]) : AG_F32;
  ag_gemm& gemm = gemm_ = sized_gemm(fields, type);
  fields["minM"].update(gemm.min_m);
  if (const Field batch = fields["batch"]) gemm.batch_rank = batch.read_list(gemm.batch);

  const auto matrix = [&](const char* key, ag_type usual, ag_shape shape) {
    return to_matrix(fields[key], usual, shape, {gemm.batch, gemm.batch_rank});
  };
  gemm.a = matrix("a", type, {gemm.m, gemm.k});
  // With no shape, every product of a batch shares one matrix of weights.
  gemm.b = matrix("b", type, gemm.weights != nullptr ? ag_shape{} : ag_shape{gemm.k, gemm.n});
  gemm.c = matrix("c", fields["c"] ? type : AG_NONE, {gemm.m, gemm.n});
  gemm.out = matrix("out", type, {gemm.m, gemm.n});
  gemm.residual = matrix("residual", fields["residual"] ? type : AG_NONE, {gemm.m, gemm.n});
  gemm.expert_ids = matrix("expertIds", fields["expertIds"] ? AG_I32 : AG_NONE, {gemm.m, 1});
  gemm.a_scales = matrix("aScales", AG_F32, {gemm.m, 1});
  gemm.a_zero_points = matrix("aZeroPoints", AG_F32, {gemm.m, 1});

  fields["alpha"].update(gemm.alpha);
  fields["beta"].update(gemm.beta);
  if (const Field name = fields["activation"]) gemm.activation = name.choice(kActivations);
  if (fields["allowF16Operands"].is_set()) gemm.flags |= AG_ALLOW_F16_OPERANDS;
  if (fields["allowF16Sums"].is_set()) gemm.flags |= AG_ALLOW_F16_SUMS;
  if (const Field name = fields["quantize"]) gemm.quantize = name.choice(kQuantizeModes);
  update_affine(fields["aAffine"], gemm.a_affine);
  update_affine(fields["bAffine"], gemm.b_affine);
  update_affine(fields["outAffine"], gemm.out_affine);

  gemm.route = to_route(fields["route"]);
  if (const Field name = fields["tactic"]) {
    name.read(tactic_);
    gemm.tactic = tactic_.c_str();
  }
  fields.finish();
}

WeightsDesc::WeightsDesc(const Field& object) {
  Fields fields(object);
  fields["n"].read(desc.n);
  fields["k"].read(desc.k);
  fields["count"].update(desc.count);
  fields["groupSize"].update(desc.group_size);
  desc.gated = fields["gated"].is_set() ? 1 : 0;
  if (const Field name = fields["scheme"]) {
    check(ag_scheme_from_name(name.as<std::string>().c_str(), &desc.scheme));
  }
  desc.values.type = fields["values"] ? type_in(fields["values"], AG_F32) : AG_F32;
  desc.scales.type = type_in(fields["scales"], AG_F32);
  desc.zero_points.type = type_in(fields["zeroPoints"], AG_U8);
  check(ag_weights_describe(&desc, &shapes));

  const std::span count(&desc.count, 1);
  desc.values = to_matrix(fields["values"], desc.values.type, shapes.values, count);
  desc.scales = to_matrix(fields["scales"], desc.scales.type, shapes.scales, count);
  desc.zero_points =
      to_matrix(fields["zeroPoints"], desc.zero_points.type, shapes.zero_points, count);
  fields.finish();
}

ag_slice Slices::slice(const Field& given) {
  if (!given) return {};
  Fields fields(given);
  const Field inner = fields["buffer"];
  const auto& backend = static_cast<const HostBackend&>(device_->backend());
  ag_slice result{&buffers_.emplace_back(device_, backend.wrap(inner ? inner : given))};
  if (inner) {
    fields["offset"].update(result.offset);
    fields.finish();
  }
  return result;
}

ag_args Slices::args(const Field& object) {
  Fields fields(object);
  ag_args result{};
  fields["m"].update(result.m);
  result.a = slice(fields["a"]);
  result.b = slice(fields["b"]);
  result.c = slice(fields["c"]);
  result.out = slice(fields["out"]);
  result.workspace = slice(fields["workspace"]);
  result.a_scales = slice(fields["aScales"]);
  result.a_zero_points = slice(fields["aZeroPoints"]);
  result.residual = slice(fields["residual"]);
  result.expert_ids = slice(fields["expertIds"]);
  if (const Field weights = fields["weights"]) result.weights = weights.handle<ag_weights>();
  fields.finish();
  return result;
}

ag_weights_sources Slices::sources(const Field& object) {
  Fields fields(object);
  const ag_weights_sources result{.values = slice(fields["values"]),
                                  .scales = slice(fields["scales"]),
                                  .zero_points = slice(fields["zeroPoints"])};
  fields.finish();
  return result;
}

}  // namespace anygemm::js
