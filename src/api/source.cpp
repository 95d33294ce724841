#include "api/source.h"

#include <algorithm>

#include "api/convert.h"
#include "plan/classify.h"

namespace anygemm {

static_assert(kSchemes.size() == AG_MXFP4 + 1);

SourceSpec to_source_spec(const ag_weights_desc& desc) {
  require(desc.scheme < kSchemes.size(), "scheme is ", desc.scheme, ", which is not an ag_scheme");
  const Scheme& scheme = *kSchemes[desc.scheme];
  require(scheme.grouped || desc.group_size == 0, "group_size is ", desc.group_size, ", and ",
          scheme.name, " has no choice of it: leave it 0");
  require(std::max({desc.n, desc.k, desc.count, desc.group_size}) <= kMaxElements,
          "the weights are [", desc.count, ", ", desc.n, ", ", desc.k, "] in groups of ",
          desc.group_size, "; the limit for each is ", kMaxElements);
  const auto type_of = [](const ag_matrix& matrix, const char* name) {
    return matrix.type == AG_NONE ? std::nullopt : std::optional(to_view(matrix, name).type);
  };
  SourceSpec spec{.scheme = desc.scheme,
                  .group = static_cast<u32>(desc.group_size),
                  .scales = type_of(desc.scales, "scales"),
                  .zeros = type_of(desc.zero_points, "zero_points"),
                  .gated = desc.gated != 0};
  if (&scheme == &kPlain) {
    spec.values.type = to_view(desc.values, "values").type;
    require(spec.values.type != DType::I32,
            "values has type i32; expected f32, f16, bf16, i8 or u8");
  } else {
    spec.values.type = scheme.code == nullptr ? DType::I8 : DType::U8;
  }
  return spec;
}

Shapes shapes_of(const SourceSpec& spec, u64 n, u64 k) {
  const Scheme& scheme = scheme_of(spec);
  const Shapes shapes = scheme.shapes(spec, n, k);
  require(shapes[1].has_value() == spec.scales.has_value(), scheme.name,
          shapes[1] ? " needs scales" : " takes no scales");
  require(shapes[2] || !spec.zeros, scheme.name, " takes no zero_points");
  if (spec.scales) validate_float("scales", *spec.scales);
  if (spec.zeros && spec.zeros != DType::U8) {
    validate_float("zero_points, unless it is u8,", *spec.zeros);
  }
  return shapes;
}

Source to_source(const ag_weights_desc& desc) {
  Source source{to_source_spec(desc)};
  const Shapes shapes = shapes_of(source.spec, desc.n, desc.k);
  const u64 count = std::max<u64>(desc.count, 1);
  const u64 ways = source.spec.gated ? 2 : 1;
  require(desc.storage <= AG_IMAGE_2D, "storage is ", desc.storage,
          "; weights live in a buffer or a 2D image");
  require(count % ways == 0 && desc.n * ways <= kMaxElements,
          "gated weights come in pairs of at most ", kMaxElements / 2, " rows, and count is ",
          count, " and n is ", desc.n);
  source.format = packed_format(source.spec, desc.n * ways, desc.k, count / ways);
  source.format.gated = source.spec.gated;
  const Batch batch = ways == 1 ? Batch{1, {count}} : Batch{2, {count / ways, ways}};
  for (size_t i = 0; i < kTensors.size(); ++i) {
    if (!shapes[i]) continue;
    View view = to_view(desc.*kTensorLayouts[i], kTensorNames[i]);
    view.batch_stride = {saturating_mul(view.batch_stride[0], ways), view.batch_stride[0]};
    source.tensors[i] = {view, shapes[i]->rows, shapes[i]->columns, batch};
    validate_operand(kTensorNames[i], *source.tensors[i]);
  }

  const SizedView& values = *source.tensors[0];
  const Scheme& scheme = scheme_of(source.spec);
  require(values.view.type == source.spec.values.type, scheme.name, " needs values of type ",
          name_of(source.spec.values.type), ", not ", name_of(values.view.type));
  if (scheme.code == nullptr) source.spec.values = classify_operand(values);
  return source;
}

}  // namespace anygemm
