#include "backends/webgpu/native/own_device.h"

#include <future>

#include "backends/webgpu/native/dawn.h"
#include "backends/webgpu/native/queue.h"
#include "backends/webgpu/native/webgpu_backend.h"

namespace anygemm::webgpu {
namespace {

template <class Object>
using Answer = std::promise<std::pair<Object*, std::string>>;

/// Serves as the callback for adapters and for devices.
template <class Status, class Object>
void on_answer(Status /*status*/, Object* object, WGPUStringView message, void* answer,
               void* /*unused*/) {
  static_cast<Answer<Object>*>(answer)->set_value({object, to_string(message)});
}

template <class Object>
Ref<Object> await(WGPUInstance instance, Answer<Object>& answer, auto release) {
  auto future = answer.get_future();
  while (future.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    wgpuInstanceProcessEvents(instance);
  }
  const auto [object, message] = future.get();
  if (object == nullptr) {
    fail(Status::NoDevice, "WebGPU found no device (", message,
         "). Install your GPU vendor's driver; on Linux, the one for Vulkan");
  }
  return {object, std::move(release)};
}

struct Adapters {
  Ref<WGPUInstanceImpl> instance;
  std::vector<Ref<WGPUAdapterImpl>> list;
};

Adapters find_adapters() {
  const WGPUInstanceDescriptor info{dawn::toggles()};
  Adapters found{{wgpuCreateInstance(&info), wgpuInstanceRelease}};
  for (const auto preference :
       {WGPUPowerPreference_HighPerformance, WGPUPowerPreference_LowPower}) {
    const WGPURequestAdapterOptions options{.nextInChain = dawn::toggles(),
                                            .powerPreference = preference};
    Answer<WGPUAdapterImpl> answer;
    wgpuInstanceRequestAdapter(found.instance.get(), &options,
                               {nullptr, WGPUCallbackMode_AllowProcessEvents, on_answer, &answer});
    const auto adapter = await(found.instance.get(), answer, wgpuAdapterRelease);
    if (found.list.empty() || describe(adapter.get()).name != describe(found.list[0].get()).name) {
      found.list.push_back(adapter);
    }
  }
  return found;
}

void on_lost(const WGPUDevice* /*device*/, WGPUDeviceLostReason /*reason*/, WGPUStringView message,
             void* failure, void* /*unused*/) {
  static_cast<Failure*>(failure)->report(Status::DeviceLost, "the device was lost", message);
}

void on_error(const WGPUDevice* /*device*/, WGPUErrorType type, WGPUStringView message,
              void* failure, void* /*unused*/) {
  static_cast<Failure*>(failure)->report(type, "running", message);
}

std::unique_ptr<WebGpuBackend> open(const Ref<WGPUInstanceImpl>& instance, WGPUAdapter adapter) {
  Description description = describe(adapter);
  std::vector<WGPUFeatureName> features;
  for (const auto feature :
       {WGPUFeatureName_ShaderF16, WGPUFeatureName_Subgroups, WGPUFeatureName_TimestampQuery}) {
    if (wgpuAdapterHasFeature(adapter, feature) != 0) features.push_back(feature);
  }
  description.subgroup_matrix_configs = dawn::enable_matrices(adapter, features);
  WGPULimits limits{};
  wgpuAdapterGetLimits(adapter, &limits);

  const auto failure = std::make_shared<Failure>();
  const WGPUDeviceDescriptor info{
      .nextInChain = dawn::toggles(),
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {nullptr, WGPUCallbackMode_AllowSpontaneous, on_lost,
                                 failure.get()},
      .uncapturedErrorCallbackInfo = {nullptr, on_error, failure.get()}};
  Answer<WGPUDeviceImpl> answer;
  wgpuAdapterRequestDevice(adapter, &info,
                           {nullptr, WGPUCallbackMode_AllowProcessEvents, on_answer, &answer});
  // Dawn reports a device as lost while releasing it, so the deleter keeps `failure` alive.
  const auto device =
      await(instance.get(), answer, [failure](WGPUDevice last) { wgpuDeviceRelease(last); });
  return std::make_unique<WebGpuBackend>(std::make_shared<Context>(instance, device, failure),
                                         description);
}

}  // namespace

std::vector<DeviceCaps> list_devices() {
  const Adapters adapters = find_adapters();
  std::vector<DeviceCaps> devices;
  for (const auto& adapter : adapters.list) {
    devices.push_back(open(adapters.instance, adapter.get())->caps());
  }
  return devices;
}

OwnDevice open_device(u32 index) {
  const Adapters adapters = find_adapters();
  auto backend = open(adapters.instance, device_at(adapters.list, index).get());
  auto queue = open_queue(backend->context());
  return {std::move(backend), std::move(queue)};
}

}  // namespace anygemm::webgpu
