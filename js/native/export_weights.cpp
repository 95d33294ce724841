#include "exports.h"
#include "structs.h"

namespace anygemm::js {
namespace {

val shape_to_js(const ag_matrix& matrix, const ag_shape& shape) {
  if (matrix.type == AG_NONE) return {};
  return object_of({{"type", val(ag_type_name(matrix.type))},
                    {"rows", number(shape.rows)},
                    {"columns", number(shape.columns)}});
}

val describe_weights(Fields& arguments) {
  const auto [desc, shapes] = WeightsDesc(arguments["desc"]);
  return object_of({{"values", shape_to_js(desc.values, shapes.values)},
                    {"scales", shape_to_js(desc.scales, shapes.scales)},
                    {"zeroPoints", shape_to_js(desc.zero_points, shapes.zero_points)}});
}

val create_weights(Fields& arguments) {
  auto* device = arguments["device"].handle<ag_device>();
  const ag_weights_desc desc = WeightsDesc(arguments["desc"]).desc;
  Slices slices(device->device);
  const ag_weights_sources sources = slices.sources(arguments["sources"]);
  ag_weights* weights = nullptr;
  ag_job* job = nullptr;
  check(ag_weights_create(device, &desc, &sources, &weights, &job));
  val result = job_to_js(job);
  result.set("weights", handle_of(weights));
  result.set("byteLength", number(ag_weights_size(weights)));
  return result;
}

val update_weights(Fields& arguments) {
  auto* weights = arguments["weights"].handle<ag_weights>();
  const ag_weights_desc desc = WeightsDesc(arguments["desc"]).desc;
  Slices slices(weights->device);
  const ag_weights_sources sources = slices.sources(arguments["sources"]);
  ag_job* job = nullptr;
  check(ag_weights_update(weights, &desc, &sources, &job));
  return job_to_js(job);
}

val quantize(Fields& arguments) {
  auto* device = arguments["device"].handle<ag_device>();
  Fields fields(arguments["args"]);
  Slices slices(device->device);
  ag_quantize_args args{.source = slices.slice(fields["source"]),
                        .desc = WeightsDesc(arguments["desc"]).desc,
                        .values = slices.slice(fields["values"]),
                        .scales = slices.slice(fields["scales"])};
  args.floats =
      to_matrix(fields["floats"], AG_F32, {args.desc.n, args.desc.k}, {&args.desc.count, 1});
  args.keep_scales = fields["keepScales"].is_set() ? 1 : 0;
  fields.finish();
  ag_job* job = nullptr;
  check(ag_quantize(device, &args, &job));
  return job_to_js(job);
}

EMSCRIPTEN_BINDINGS(weights) {
  export_as<describe_weights>("describeWeights");
  export_as<create_weights>("createWeights");
  export_as<update_weights>("updateWeights");
  export_as<destroy<ag_weights, ag_weights_destroy>>("destroyWeights");
  export_as<quantize>("quantize");
}

}  // namespace
}  // namespace anygemm::js
