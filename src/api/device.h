#pragma once

#include <future>
#include <map>
#include <mutex>

#include "backends/backend.h"
#include "plan/planner.h"

namespace anygemm {

/// A backend, with what has been learnt of it and compiled for it.
class Device {
 public:
  /// A borrowed device has no queue.
  Device(std::unique_ptr<Backend> backend, std::unique_ptr<Queue> queue, const DeviceCaps& caps,
         std::optional<Route> forced_route);

  Backend& backend() const { return *backend_; }
  /// Throws on a borrowed device.
  Queue& queue() const;
  /// Queues a job, and keeps each submission within the budget.
  void run(const Job& job);
  std::optional<Route> forced_route() const { return forced_route_; }

  /// A snapshot, since calibration may replace the caps while other threads plan.
  std::shared_ptr<const DeviceCaps> caps() const;
  void set_caps(const DeviceCaps& caps);

  std::shared_ptr<const Tuning> tuning() const;
  /// The part of it that was found in this run.
  Tuning new_tuning() const;
  void restore_tuning(const Tuning& tuning);
  void prefer(const std::string& key, const Tactic& tactic);

  // What calibration has seen, by name.
  using Findings = std::map<std::string, std::string>;
  std::optional<std::string> finding(const std::string& name) const;
  void record_finding(const std::string& name, const std::string& found);
  Findings findings() const;
  void restore_findings(const Findings& findings);
  bool has_new_findings() const;

  /// What the caller should know, though no call failed.
  std::string notice() const;
  void add_notice(const std::string& sentence);

  BufferPtr allocate(u64 size) const;

  /// Compiles each kernel once. Threads compile different kernels side by side.
  PipelinePtr pipeline(const KernelSpec& spec);
  std::vector<PipelinePtr> pipelines(std::span<const KernelSpec> specs);
  u64 kernels_compiled() const;

 private:
  PipelinePtr compile(const KernelSpec& spec) const;

  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Queue> queue_;
  std::optional<Route> forced_route_;

  std::mutex run_mutex_;
  u64 gathered_work_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<const DeviceCaps> caps_;
  std::shared_ptr<const Tuning> tuning_ = std::make_shared<Tuning>();
  Tuning new_tuning_;
  Findings findings_;
  bool has_new_findings_ = false;
  std::string notice_;
  std::map<KernelSpec, std::shared_future<PipelinePtr>> pipelines_;
};

using DevicePtr = std::shared_ptr<Device>;

}  // namespace anygemm
