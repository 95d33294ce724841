// The C ABI: packed weights.
#include <algorithm>

#include "api/arguments.h"
#include "api/convert.h"
#include "plan/classify.h"
#include "plan/lowering.h"

using namespace anygemm;

ag_status ag_weights_create(ag_device* device, const ag_weights_desc* desc,
                            const ag_weights_sources* sources, ag_weights** weights, ag_job** job) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    const ag_weights_desc& given = deref(desc, "desc");
    const SizedView values{
        to_view(given.values, "values"), given.n, given.k, {1, {std::max<u64>(given.count, 1)}}};
    require(is_float(values.view.type), "values has type ", name_of(values.view.type),
            "; expected f32, f16 or bf16");
    require(std::max({given.n, given.k, given.count}) <= kMaxElements, "the weights (",
            values.describe(), ") have a size over ", kMaxElements);
    validate_operand("values", values);
    const WeightFormat format{values.view.type, static_cast<u32>(given.n),
                              static_cast<u32>(given.k), static_cast<u32>(values.batch.count())};

    Arguments arguments(owner);
    arguments.add(Arg::B, "values", deref(sources, "sources").values, values);
    auto result = std::make_unique<ag_weights>(
        ag_weights{{owner, owner->backend().allocate(packed_bytes(format))}, format});
    arguments.add_bytes(Arg::Out, "weights", {&result->storage}, packed_bytes(format));
    const PipelinePtr pipeline = owner->pipeline(PackKernel{classify_operand(values)});
    const CommandsPtr commands =
        owner->backend().bind(lower_packing(values, format, *owner->caps(), arguments.offsets()),
                              {&pipeline, 1}, arguments.buffers());

    ag_weights*& home = deref(weights, "weights");
    if (job != nullptr) {
      hand_over({owner, commands}, job, "job");
    } else {
      owner->queue().run(commands);
    }
    home = result.release();
  });
}

void ag_weights_destroy(ag_weights* weights) { delete weights; }

uint64_t ag_weights_size(const ag_weights* weights) {
  return weights != nullptr ? weights->storage.buffer->size() : 0;
}
