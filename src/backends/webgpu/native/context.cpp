#include "backends/webgpu/native/context.h"

#include <thread>

namespace anygemm::webgpu {
namespace {

/// Where the errors of one checked() call go: to that call while it lasts, and then to the device.
struct Scope {
  const char* action;
  std::mutex mutex;
  std::shared_ptr<Failure> failure;
};

void on_popped(WGPUPopErrorScopeStatus /*status*/, WGPUErrorType type, WGPUStringView message,
               void* lent, void* /*unused*/) {
  const auto scope = collect<Scope>(lent);
  const std::scoped_lock lock(scope->mutex);
  if (type > WGPUErrorType_NoError) scope->failure->report(type, scope->action, message);
}

}  // namespace

std::string to_string(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string(text.data) : std::string(text.data, text.length);
}

void Failure::report(Status status, std::string_view action, WGPUStringView message) {
  const std::scoped_lock lock(mutex_);
  if (!error_) error_.emplace(status, concat(action, ": ", to_string(message)));
}

void Failure::report(WGPUErrorType type, std::string_view action, WGPUStringView message) {
  const bool memory = type == WGPUErrorType_OutOfMemory;
  report(memory ? Status::OutOfMemory : Status::Internal,
         concat(memory ? "out of memory while " : "WebGPU error while ", action), message);
}

void Failure::rethrow() const {
  const std::scoped_lock lock(mutex_);
  if (error_) throw Error(*error_);
}

Context::Context(Ref<WGPUInstanceImpl> instance, Ref<WGPUDeviceImpl> device,
                 std::shared_ptr<Failure> failure)
    : instance_(std::move(instance)), device_(std::move(device)), failure_(std::move(failure)) {}

void Context::checked(const char* action, const std::function<void()>& calls) {
  const auto held = lock();
  failure_->rethrow();
  const auto own_failure = std::make_shared<Failure>();
  const auto scope = std::make_shared<Scope>();
  scope->action = action;
  scope->failure = own_failure;
  const auto pop = [&] {
    for (int i = 0; i < 2; ++i) {
      wgpuDevicePopErrorScope(device(), {.mode = WGPUCallbackMode_AllowSpontaneous,
                                         .callback = on_popped,
                                         .userdata1 = lend(scope)});
    }
    const std::scoped_lock guard(scope->mutex);
    scope->failure = failure_;
  };

  wgpuDevicePushErrorScope(device(), WGPUErrorFilter_Validation);
  wgpuDevicePushErrorScope(device(), WGPUErrorFilter_OutOfMemory);
  try {
    calls();
  } catch (...) {
    pop();
    throw;
  }
  pop();
  failure_->rethrow();
  own_failure->rethrow();
}

void Context::wait(const std::function<bool()>& done) {
  while (!done()) {
    failure_->rethrow();
    std::this_thread::yield();
    const auto held = lock();
    wgpuInstanceProcessEvents(instance_.get());
  }
  failure_->rethrow();
}

}  // namespace anygemm::webgpu
