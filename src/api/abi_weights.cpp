// The C ABI: packed weights, and quantising.
#include <algorithm>
#include <cctype>

#include "api/arguments.h"
#include "api/convert.h"
#include "api/job.h"
#include "api/source.h"
#include "kernels/weights/layout.h"

using namespace anygemm;

namespace {

/// Runs steps on the library's own device, or hands them over as a job.
void deliver(const DevicePtr& device, Job steps, ag_job** job) {
  if (job != nullptr) {
    hand_over({device, std::move(steps)}, job, "job");
  } else {
    device->run(steps);
  }
}

Arguments arguments_of(const DevicePtr& device, const Source& source,
                       const ag_weights_sources* slices) {
  Arguments arguments(device);
  for (size_t i = 0; i < kTensors.size(); ++i) {
    if (!source.tensors[i]) continue;
    arguments.add(kTensorArgs[i], kTensorNames[i], deref(slices, "sources").*kTensorSlices[i],
                  *source.tensors[i]);
  }
  return arguments;
}

/// Weights that are asked to live in an image do so only if they fit.
Source source_for(const ag_weights_desc* desc, const DeviceCaps& caps) {
  Source source = to_source(deref(desc, "desc"));
  source.format.in_image = desc->storage == AG_IMAGE_2D && fits_in_image(source.format, caps);
  return source;
}

BufferPtr allocate(const Device& device, const WeightFormat& panel) {
  if (!panel.in_image) return device.allocate(packed_bytes(panel));
  const Extent size = image_size(panel);
  return device.backend().allocate_image(size.n, size.m);
}

void pack(const ag_weights& weights, const Source& source, const Arguments& arguments,
          ag_job** job) {
  Device& device = *weights.device;
  const std::vector<Panel> panels = panels_of(weights.format, *device.caps());
  JobBuilder steps(device);
  for (size_t i = 0; i < panels.size(); ++i) {
    ArgBuffers buffers = arguments.buffers();
    buffers[static_cast<size_t>(Arg::Out)] = weights.panels[i];
    const Pass pass = plan_packing(source.part(panels[i]), *device.caps(), arguments.offsets());
    steps.add(pass.dispatches, device.pipelines(pass.kernels), buffers);
  }
  deliver(weights.device, steps.take(), job);
}

bool same_letters(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace

const char* ag_scheme_name(ag_scheme scheme) {
  return scheme < kSchemes.size() ? kSchemes[scheme]->name : "none";
}

ag_status ag_scheme_from_name(const char* name, ag_scheme* scheme) {
  return guard([&] {
    const std::string_view wanted = &deref(name, "name");
    std::string known;
    for (ag_scheme i = 0; i < kSchemes.size(); ++i) {
      if (same_letters(wanted, kSchemes[i]->name)) {
        deref(scheme, "scheme") = i;
        return;
      }
      known += concat(i == 0 ? "" : ", ", kSchemes[i]->name);
    }
    fail(Status::InvalidArgument, "unknown scheme '", wanted, "'; there are ", known);
  });
}

ag_status ag_weights_describe(ag_weights_desc* desc, ag_weights_shapes* shapes) {
  return guard([&] {
    const SourceSpec spec = to_source_spec(deref(desc, "desc"));
    const Shapes found = shapes_of(spec, desc->n, desc->k);
    desc->values.type = static_cast<ag_type>(spec.values.type);
    std::array<ag_shape, kTensors.size()> results{};
    for (size_t i = 0; i < kTensors.size(); ++i) {
      const auto [rows, columns] = found[i].value_or(Shape{});
      ag_matrix& layout = desc->*kTensorLayouts[i];
      layout = {layout.type, 0, columns, 1, {rows * columns}};
      results[i] = {rows, columns};
    }
    if (shapes != nullptr) *shapes = {results[0], results[1], results[2]};
  });
}

ag_status ag_weights_create(ag_device* device, const ag_weights_desc* desc,
                            const ag_weights_sources* sources, ag_weights** weights, ag_job** job) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    ag_weights*& home = deref(weights, "weights");
    const Source source = source_for(desc, *owner->caps());
    const Arguments arguments = arguments_of(owner, source, sources);
    auto result = std::make_unique<ag_weights>(ag_weights{owner, source.format});
    for (const Panel& panel : panels_of(source.format, *owner->caps())) {
      result->panels.push_back(allocate(*owner, panel.format));
    }
    pack(*result, source, arguments, job);
    home = result.release();
  });
}

ag_status ag_weights_update(ag_weights* weights, const ag_weights_desc* desc,
                            const ag_weights_sources* sources, ag_job** job) {
  return guard([&] {
    const ag_weights& target = deref(weights, "weights");
    const Source source = source_for(desc, *target.device->caps());
    if (source.format != target.format) {
      fail(Status::InvalidArgument, "the weights are ", describe(target.format),
           ", and desc is for ", describe(source.format));
    }
    pack(target, source, arguments_of(target.device, source, sources), job);
  });
}

void ag_weights_destroy(ag_weights* weights) { delete weights; }

uint64_t ag_weights_size(const ag_weights* weights) {
  return weights != nullptr ? packed_bytes(weights->format) : 0;
}

ag_storage ag_weights_storage(const ag_weights* weights) {
  return weights != nullptr && weights->format.in_image ? AG_IMAGE_2D : AG_BUFFER;
}

ag_status ag_quantize(ag_device* device, const ag_quantize_args* args, ag_job** job) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    const ag_weights_desc& desc = deref(args, "args").desc;
    require(desc.gated == 0,
            "desc.gated is set; quantise the matrices first, and then pack them so");
    const Source target = to_source(desc);
    require(desc.scheme == AG_Q4GSW || desc.scheme == AG_Q8CSW, "the scheme is ",
            ag_scheme_name(desc.scheme), ", and only q4gsw and q8csw can be quantised to");
    const SizedView floats{to_view(args->floats, "floats"), desc.n, desc.k,
                           target.tensors[0]->batch};
    const bool keep_scales = args->keep_scales != 0;
    validate_float("floats", floats.view.type);
    validate_operand("floats", floats);
    validate_output("values", *target.tensors[0]);
    if (!keep_scales) validate_output("scales", *target.tensors[1]);

    Arguments arguments(owner);
    arguments.add(Arg::A, "source", args->source, floats);
    arguments.add(Arg::Out, "values", args->values, *target.tensors[0]);
    arguments.add(keep_scales ? Arg::Scales : Arg::Workspace, "scales", args->scales,
                  *target.tensors[1]);
    arguments.check_overlaps();
    JobBuilder steps(*owner);
    // Floats are the largest tensor, so they decide where rows are cut.
    const WeightFormat as_floats =
        plain_format(floats.view.type, desc.n, desc.k, target.format.count);
    for (Panel panel : panels_of(as_floats, *owner->caps())) {
      SizedView rows{floats.view, panel.format.n, desc.k, {1, {panel.format.count}}};
      rows.view.offset +=
          panel.first_matrix * rows.view.batch_stride[0] + panel.first_row * rows.view.row_stride;
      panel.format.quantization = target.format.quantization;
      const Pass pass = plan_quantizing(rows, target.part(panel), keep_scales, *owner->caps(),
                                        arguments.offsets());
      steps.add(pass.dispatches, owner->pipelines(pass.kernels), arguments.buffers());
    }
    deliver(owner, steps.take(), job);
  });
}
