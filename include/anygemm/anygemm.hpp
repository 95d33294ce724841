// Owning C++ handles over anygemm.h, which documents each call. Failures throw ag::Error.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "anygemm/anygemm.h"

namespace ag {

class Error : public std::runtime_error {
 public:
  Error(ag_status status, const char* message) : runtime_error(message), status_(status) {}
  ag_status status() const { return status_; }

 private:
  ag_status status_;
};

inline void check(ag_status status) {
  if (status != AG_OK) throw Error(status, ag_last_error());
}

namespace detail {

/// Calls a function whose last parameter is its result.
template <class Result, class Function, class... Args>
Result result_of(Function function, Args... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

/// Calls a function whose last parameters are a list, its capacity and its length.
template <class Item, class Function, class... Args>
std::vector<Item> list_of(Function function, Args... args) {
  std::vector<Item> items(result_of<size_t>(function, args..., nullptr, 0));
  const auto count = result_of<size_t>(function, args..., items.data(), items.size());
  if (count < items.size()) items.resize(count);
  return items;
}

template <class Object, void (*destroy)(Object*)>
class Handle {
 public:
  /// Takes ownership.
  explicit Handle(Object* object) : object_(object, destroy) {}
  Object* get() const { return object_.get(); }

 private:
  std::unique_ptr<Object, void (*)(Object*)> object_;
};

}  // namespace detail

inline ag_device_options options_from_environment() {
  return detail::result_of<ag_device_options>(ag_device_options_from_environment);
}

inline std::vector<ag_device_info> list_devices(ag_backend backend = AG_VULKAN) {
  return detail::list_of<ag_device_info>(ag_list_devices, backend);
}

class Device : public detail::Handle<ag_device, ag_device_destroy> {
 public:
  using Handle::Handle;
  explicit Device(const ag_device_options& options = {})
      : Handle(detail::result_of<ag_device*>(ag_device_create, &options)) {}

  static Device on_paper(const ag_device_options& options) {
    return Device(detail::result_of<ag_device*>(ag_device_create_on_paper, &options));
  }

  ag_device_info info() const {
    return detail::result_of<ag_device_info>(ag_device_get_info, get());
  }
  std::vector<ag_tactic> tactics(const ag_gemm& gemm) const {
    return detail::list_of<ag_tactic>(ag_gemm_tactics, get(), &gemm);
  }
  void prefer(const ag_gemm& gemm) const { check(ag_device_prefer(get(), &gemm)); }

  std::string notice() const { return ag_device_notice(get()); }
  void save_cache() const { check(ag_device_save_cache(get())); }
  std::string export_cache() const {
    const void* data = nullptr;
    const auto size = detail::result_of<size_t>(ag_device_export_cache, get(), &data);
    return {static_cast<const char*>(data), size};
  }

  void finish() const { check(ag_device_finish(get())); }
};

class Buffer : public detail::Handle<ag_buffer, ag_buffer_destroy> {
 public:
  using Handle::Handle;
  Buffer(const Device& device, uint64_t size)
      : Handle(detail::result_of<ag_buffer*>(ag_buffer_create, device.get(), size)) {}

  /// A buffer with a copy of a contiguous container.
  template <class Container>
  static Buffer from(const Device& device, const Container& data) {
    Buffer buffer(device, std::span(data).size_bytes());
    buffer.write(data);
    return buffer;
  }

  template <class Container>
  void write(const Container& data, uint64_t offset = 0) const {
    check(ag_buffer_write(get(), offset, std::data(data), std::span(data).size_bytes()));
  }

  template <class Element>
  std::vector<Element> read(size_t count, uint64_t offset = 0) const {
    std::vector<Element> data(count);
    check(ag_buffer_read(get(), offset, data.data(), count * sizeof(Element)));
    return data;
  }

  ag_slice slice(uint64_t offset = 0) const { return {get(), offset}; }
};

class Job : public detail::Handle<ag_job, ag_job_destroy> {
 public:
  using Handle::Handle;
  void run() const { check(ag_job_run(get())); }
  size_t step_count() const { return ag_job_step_count(get()); }
  Job step(size_t index) const {
    return Job(detail::result_of<ag_job*>(ag_job_step, get(), index));
  }
};

/// The GPU's time, in microseconds, for `calls` runs that cycle through the jobs.
inline double time(std::span<const Job> jobs, uint32_t calls) {
  std::vector<const ag_job*> handles;
  for (const Job& job : jobs) handles.push_back(job.get());
  return detail::result_of<double>(ag_job_time, handles.data(), handles.size(), calls);
}

class Weights : public detail::Handle<ag_weights, ag_weights_destroy> {
 public:
  using Handle::Handle;
  /// Packs them on the library's own device.
  Weights(const Device& device, const ag_weights_desc& desc, const ag_weights_sources& sources)
      : Handle(create(device, desc, sources, nullptr)) {}

  /// Weights, and the job that must run before they are used.
  static std::pair<Weights, Job> with_job(const Device& device, const ag_weights_desc& desc,
                                          const ag_weights_sources& sources) {
    ag_job* job = nullptr;
    Weights weights(create(device, desc, sources, &job));
    return {std::move(weights), Job(job)};
  }

  void update(const ag_weights_desc& desc, const ag_weights_sources& sources) const {
    check(ag_weights_update(get(), &desc, &sources, nullptr));
  }
  Job update_job(const ag_weights_desc& desc, const ag_weights_sources& sources) const {
    return Job(detail::result_of<ag_job*>(ag_weights_update, get(), &desc, &sources));
  }

  uint64_t size() const { return ag_weights_size(get()); }

 private:
  static ag_weights* create(const Device& device, const ag_weights_desc& desc,
                            const ag_weights_sources& sources, ag_job** job) {
    ag_weights* weights = nullptr;
    check(ag_weights_create(device.get(), &desc, &sources, &weights, job));
    return weights;
  }
};

/// Fills in `desc` for dense tensors, and gives their shapes.
inline ag_weights_shapes describe(ag_weights_desc& desc) {
  return detail::result_of<ag_weights_shapes>(ag_weights_describe, &desc);
}

inline Job quantize_job(const Device& device, const ag_quantize_args& args) {
  return Job(detail::result_of<ag_job*>(ag_quantize, device.get(), &args));
}

class Plan : public detail::Handle<ag_plan, ag_plan_destroy> {
 public:
  using Handle::Handle;
  Plan(const Device& device, const ag_gemm& gemm)
      : Handle(detail::result_of<ag_plan*>(ag_plan_create, device.get(), &gemm)) {}

  ag_plan_info info() const { return detail::result_of<ag_plan_info>(ag_plan_get_info, get()); }
  std::string explain(bool with_source = false) const {
    return detail::result_of<const char*>(ag_plan_explain, get(), with_source ? 1 : 0);
  }
  Job bind(const ag_args& args) const {
    return Job(detail::result_of<ag_job*>(ag_plan_bind, get(), &args));
  }
};

}  // namespace ag
