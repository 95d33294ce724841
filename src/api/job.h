#pragma once

#include "api/device.h"

namespace anygemm {

/// Turns dispatches into a job, and gives them the buffers that no caller knows of.
class JobBuilder {
 public:
  explicit JobBuilder(Device& device) : device_(device), caps_(device.caps()) {}

  void add(std::vector<Dispatch> dispatches, std::vector<PipelinePtr> pipelines,
           ArgBuffers buffers);
  Job take() { return std::move(job_); }

 private:
  void add_own_buffer(Arg arg, const std::vector<Dispatch>& dispatches, ArgBuffers& buffers);

  Device& device_;
  std::shared_ptr<const DeviceCaps> caps_;
  ArgBuffers own_;  ///< Steps run in turn, so each reuses those of the one before.
  Job job_;
};

/// The job that runs these dispatches.
Job make_job(Device& device, std::vector<Dispatch> dispatches, std::span<const KernelSpec> kernels,
             ArgBuffers buffers);

}  // namespace anygemm
