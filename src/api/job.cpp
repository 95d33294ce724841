#include "api/job.h"

#include <algorithm>

#include "plan/copies.h"

namespace anygemm {
namespace {

ArgIdentities identities_of(const ArgBuffers& buffers) {
  ArgIdentities identities{};
  for (size_t i = 0; i < kArgs; ++i) identities[i] = buffers[i] ? buffers[i]->identity() : i;
  return identities;
}

}  // namespace

void JobBuilder::add_own_buffer(Arg arg, const std::vector<Dispatch>& dispatches,
                                ArgBuffers& buffers) {
  u64 size = 0;
  for (const Dispatch& dispatch : dispatches) {
    for (const std::optional<Range>& range : dispatch.ranges) {
      if (range && range->arg == arg) size = std::max(size, range->offset + range->size);
    }
  }
  const auto index = static_cast<size_t>(arg);
  if (size == 0 || buffers[index]) return;
  if (!own_[index] || own_[index]->size() < size) own_[index] = device_.allocate(size);
  buffers[index] = own_[index];
}

void JobBuilder::add(std::vector<Dispatch> dispatches, std::vector<PipelinePtr> pipelines,
                     ArgBuffers buffers) {
  if (caps_->exclusive_writes) dispatches = separate(dispatches, identities_of(buffers), *caps_);
  for (const Arg arg : {Arg::Workspace, Arg::Routes, Arg::Gathered, Arg::Scratch}) {
    add_own_buffer(arg, dispatches, buffers);
  }
  const u32 copy_kernel = pipelines.size();
  for (Dispatch& dispatch : dispatches) {
    if (dispatch.kernel != kCopyKernel) continue;
    if (pipelines.size() == copy_kernel) pipelines.push_back(device_.pipeline(CopyKernel{}));
    dispatch.kernel = copy_kernel;
  }

  for (auto first = dispatches.begin(); first != dispatches.end();) {
    u64 work = first->work;
    auto end = first + 1;
    while (end != dispatches.end() && work + end->work <= caps_->work_budget) work += (end++)->work;
    job_.push_back({device_.backend().bind({first, end}, pipelines, buffers), work});
    first = end;
  }
}

Job make_job(Device& device, std::vector<Dispatch> dispatches, std::span<const KernelSpec> kernels,
             ArgBuffers buffers) {
  JobBuilder builder(device);
  builder.add(std::move(dispatches), device.pipelines(kernels), std::move(buffers));
  return builder.take();
}

}  // namespace anygemm
