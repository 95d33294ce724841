#include "api/device.h"

#include "core/error.h"
#include "kernels/generate.h"

namespace anygemm {

Device::Device(std::unique_ptr<Backend> backend, std::unique_ptr<Queue> queue,
               const DeviceCaps& caps, std::optional<Route> forced_route)
    : backend_(std::move(backend)),
      queue_(std::move(queue)),
      forced_route_(forced_route),
      caps_(std::make_shared<DeviceCaps>(caps)) {}

Queue& Device::queue() const {
  require(queue_ != nullptr,
          "the device is borrowed or on paper, so anygemm does not submit to it: "
          "record jobs into your own command buffer, and copy data yourself");
  return *queue_;
}

void Device::run(const Job& job) {
  Queue& own = queue();
  const u64 budget = caps()->work_budget;
  const std::scoped_lock lock(run_mutex_);
  for (const Step& step : job) {
    if (gathered_work_ += step.work; gathered_work_ > budget) {
      own.flush();
      gathered_work_ = step.work;
    }
    own.run(step.commands);
  }
}

std::shared_ptr<const DeviceCaps> Device::caps() const {
  const std::scoped_lock lock(mutex_);
  return caps_;
}

void Device::set_caps(const DeviceCaps& caps) {
  const std::scoped_lock lock(mutex_);
  caps_ = std::make_shared<DeviceCaps>(caps);
}

std::shared_ptr<const Tuning> Device::tuning() const {
  const std::scoped_lock lock(mutex_);
  return tuning_;
}

Tuning Device::new_tuning() const {
  const std::scoped_lock lock(mutex_);
  return new_tuning_;
}

void Device::restore_tuning(const Tuning& tuning) {
  auto merged = std::make_shared<Tuning>(tuning);
  const std::scoped_lock lock(mutex_);
  merged->insert(tuning_->begin(), tuning_->end());
  tuning_ = std::move(merged);
}

void Device::prefer(const std::string& key, const Tactic& tactic) {
  restore_tuning({{key, tactic}});
  const std::scoped_lock lock(mutex_);
  new_tuning_[key] = tactic;
}

std::optional<std::string> Device::finding(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = findings_.find(name);
  return known != findings_.end() ? std::optional(known->second) : std::nullopt;
}

void Device::record_finding(const std::string& name, const std::string& found) {
  const std::scoped_lock lock(mutex_);
  findings_[name] = found;
  has_new_findings_ = true;
}

Device::Findings Device::findings() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

void Device::restore_findings(const Findings& findings) {
  const std::scoped_lock lock(mutex_);
  findings_.insert(findings.begin(), findings.end());
}

bool Device::has_new_findings() const {
  const std::scoped_lock lock(mutex_);
  return has_new_findings_;
}

std::string Device::notice() const {
  const std::scoped_lock lock(mutex_);
  return notice_;
}

void Device::add_notice(const std::string& sentence) {
  const std::scoped_lock lock(mutex_);
  if (notice_.find(sentence) == std::string::npos) notice_ += sentence + ". ";
}

BufferPtr Device::allocate(u64 size) const {
  if (const u64 largest = caps()->max_buffer_bytes; size > largest) {
    fail(Status::OutOfMemory, "a buffer of ", size, " bytes exceeds the device's ", largest);
  }
  return backend_->allocate(size);
}

PipelinePtr Device::compile(const KernelSpec& spec) const {
  const shader::Kernel kernel = generate_kernel(spec);
  try {
    return backend_->compile(kernel);
  } catch (const Error& error) {
    if (error.status() != Status::Internal) throw;
    throw CompileError(error.what());
  }
}

PipelinePtr Device::pipeline(const KernelSpec& spec) {
  std::unique_lock lock(mutex_);
  std::shared_future<PipelinePtr>& entry = pipelines_[spec];
  if (!entry.valid()) {
    // Deferred: the first thread to ask compiles, outside the lock, and any others wait for it.
    entry = std::async(std::launch::deferred, [this, spec] { return compile(spec); });
  }
  const std::shared_future<PipelinePtr> compiled = entry;
  lock.unlock();
  try {
    return compiled.get();
  } catch (...) {
    lock.lock();
    pipelines_.erase(spec);  // The cause may pass, as a lack of memory does.
    throw;
  }
}

std::vector<PipelinePtr> Device::pipelines(std::span<const KernelSpec> specs) {
  std::vector<PipelinePtr> result;
  for (const KernelSpec& spec : specs) result.push_back(pipeline(spec));
  return result;
}

u64 Device::kernels_compiled() const {
  const std::scoped_lock lock(mutex_);
  return pipelines_.size();
}

}  // namespace anygemm
