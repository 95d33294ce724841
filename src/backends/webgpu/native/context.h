#pragma once

#include <webgpu/webgpu.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "core/error.h"

namespace anygemm::webgpu {

/// One reference to a WebGPU object.
template <class Object>
using Ref = std::shared_ptr<Object>;

inline WGPUStringView to_view(std::string_view text) { return {text.data(), text.size()}; }
std::string to_string(WGPUStringView text);

/// The first error that a callback has reported. Callbacks may come late, and on any thread.
class Failure {
 public:
  void report(Status status, std::string_view action, WGPUStringView message);
  void report(WGPUErrorType type, std::string_view action, WGPUStringView message);
  void rethrow() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Error> error_;
};

/// Gives a callback its own share of some state, since it may outlive whoever waits for it.
template <class State>
void* lend(const std::shared_ptr<State>& state) {
  return new std::shared_ptr<State>(state);
}

/// The callback's side of lend().
template <class State>
std::shared_ptr<State> collect(void* lent) {
  return *std::unique_ptr<std::shared_ptr<State>>(static_cast<std::shared_ptr<State>*>(lent));
}

/// A WGPUDevice. The standard does not let threads share one, and its error scopes are one stack,
/// so every use of it and its objects holds this lock.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(Ref<WGPUInstanceImpl> instance, Ref<WGPUDeviceImpl> device,
          std::shared_ptr<Failure> failure);

  WGPUDevice device() const { return device_.get(); }
  std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  /// Makes WebGPU calls, and throws if they fail. If the answer comes later, a later call throws.
  void checked(const char* action, const std::function<void()>& calls);
  /// Processes the instance's events until `done`.
  void wait(const std::function<bool()>& done);

  /// Takes over a reference.
  template <class Object>
  Ref<Object> own(Object* object, void (*release)(Object*)) {
    return Ref<Object>(object, [self = shared_from_this(), release](Object* owned) {
      const auto held = self->lock();
      if (owned != nullptr) release(owned);
    });
  }

 private:
  Ref<WGPUInstanceImpl> instance_;
  Ref<WGPUDeviceImpl> device_;
  std::shared_ptr<Failure> failure_;
  std::recursive_mutex mutex_;
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace anygemm::webgpu
