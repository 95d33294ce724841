// What the C ABI's opaque types hold, and what all of its functions share.
#pragma once

#include "anygemm/anygemm.h"
#include "api/product.h"
#include "core/error.h"

struct ag_device {
  anygemm::DevicePtr device;
  std::string cache_directory;
};

struct ag_buffer {
  anygemm::DevicePtr device;
  anygemm::BufferPtr buffer;
};

struct ag_weights {
  anygemm::DevicePtr device;
  anygemm::WeightFormat format;
  std::vector<anygemm::BufferPtr> panels;
};

struct ag_plan {
  anygemm::DevicePtr device;
  anygemm::Problem problem;  ///< As the caller put it.
  bool variable_m = false;
  anygemm::Product product;
};

struct ag_job {
  anygemm::DevicePtr device;
  anygemm::Job steps;
};

namespace anygemm {

/// Turns the exception that is being handled into a status and this thread's last error.
ag_status report_current_exception() noexcept;

/// The body of a C function: no exception gets out.
template <class Body>
ag_status guard(const Body& body) noexcept {
  try {
    body();
    return AG_OK;
  } catch (...) {
    return report_current_exception();
  }
}

template <class T>
T& deref(T* pointer, const char* name) {
  require(pointer != nullptr, name, " is NULL");
  return *pointer;
}

/// `options` may be null.
ag_device make_device(std::unique_ptr<Backend> backend, std::unique_ptr<Queue> queue,
                      const ag_device_options* options);

/// A device's backend, for the calls that only one kind has.
template <class Kind>
Kind& backend_as(const Device& device, const char* name) {
  auto* backend = dynamic_cast<Kind*>(&device.backend());
  require(backend != nullptr, "this call is for ", name, " devices, and the device is not one");
  return *backend;
}

/// Gives the caller a new object. Its home is checked first, so that nothing can leak.
template <class Handle>
void hand_over(Handle object, Handle** home, const char* name) {
  Handle*& result = deref(home, name);
  result = new Handle(std::move(object));
}

/// Kernels read whole 32-bit words, so buffers need this many bytes to hold `bytes`.
constexpr u64 whole_words(u64 bytes) { return saturating_add(bytes, 3) / 4 * 4; }

}  // namespace anygemm
