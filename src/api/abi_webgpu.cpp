// The C ABI: the caller's own WebGPU objects.
#include "anygemm/webgpu.h"
#include "api/calibration.h"
#include "api/convert.h"
#include "backends/webgpu/native/queue.h"
#include "backends/webgpu/native/webgpu_backend.h"

using namespace anygemm;

namespace {

const webgpu::ContextPtr& context_of(const Device& device) {
  return backend_as<webgpu::WebGpuBackend>(device, "WebGPU").context();
}

template <class Object>
webgpu::Ref<Object> share(Object* object, void (*add)(Object*), void (*release)(Object*)) {
  add(object);
  return {object, release};
}

}  // namespace

ag_status ag_wgpu_device_borrow(const ag_wgpu_device* borrowed, const ag_device_options* options,
                                ag_device** device) {
  return guard([&] {
    const ag_wgpu_device& given = deref(borrowed, "borrowed");
    require(given.instance != nullptr, "the WGPUInstance is NULL");
    require(given.adapter != nullptr, "the WGPUAdapter is NULL");
    require(given.handle != nullptr, "the WGPUDevice is NULL");
    require(given.matrix_units != nullptr || given.matrix_unit_count == 0, "matrix_units is NULL");
    webgpu::Description description = webgpu::describe(given.adapter);
    description.cores = given.cores;
    for (const ag_matrix_unit& unit : std::span(given.matrix_units, given.matrix_unit_count)) {
      description.subgroup_matrix_configs.push_back(to_unit(unit));
    }
    const auto context = std::make_shared<webgpu::Context>(
        share(given.instance, wgpuInstanceAddRef, wgpuInstanceRelease),
        share(given.handle, wgpuDeviceAddRef, wgpuDeviceRelease),
        std::make_shared<webgpu::Failure>());
    hand_over(make_device(std::make_unique<webgpu::WebGpuBackend>(context, description), nullptr,
                          options),
              device, "device");
  });
}

ag_status ag_wgpu_device_calibrate(ag_device* device) {
  return guard([&] {
    Device& self = *deref(device, "device").device;
    calibrate(self, *webgpu::open_queue(context_of(self)));
  });
}

ag_status ag_wgpu_buffer_wrap(ag_device* device, WGPUBuffer handle, ag_buffer** buffer) {
  return guard([&] {
    require(handle != nullptr, "the WGPUBuffer is NULL");
    const DevicePtr& owner = deref(device, "device").device;
    hand_over({owner, std::make_shared<webgpu::Buffer>(*context_of(*owner), handle)}, buffer,
              "buffer");
  });
}

ag_status ag_wgpu_job_record(const ag_job* job, WGPUCommandEncoder encoder) {
  return guard([&] {
    require(encoder != nullptr, "the WGPUCommandEncoder is NULL");
    webgpu::Context& context = *context_of(*deref(job, "job").device);
    if (job->steps.empty()) return;
    record_pass(context, encoder, [&](auto* pass) { webgpu::record(job->steps, pass); });
  });
}

ag_status ag_wgpu_job_record_in_pass(const ag_job* job, WGPUComputePassEncoder pass) {
  return guard([&] {
    require(pass != nullptr, "the WGPUComputePassEncoder is NULL");
    const auto held = context_of(*deref(job, "job").device)->lock();
    webgpu::record(job->steps, pass);
  });
}
