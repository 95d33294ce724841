#include "backends/vulkan/queue.h"

#include <algorithm>
#include <list>

#include "backends/vulkan/buffer.h"
#include "backends/vulkan/commands.h"
#include "core/error.h"

namespace anygemm::vulkan {
namespace {

constexpr u64 kStagingBytes = u64{16} << 20;
constexpr size_t kCallsPerBatch = 32;
// Bounds the memory that finished-with buffers hold while the host runs ahead of the GPU.
constexpr size_t kBatchesInFlight = 3;

/// One command buffer, and what must outlive it.
struct Batch {
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Owned<VkFence> fence;
  std::vector<std::shared_ptr<const void>> held;
};

/// Work goes out at once if the GPU is idle. Otherwise it gathers in a batch, since a submission
/// costs the host more than a small product does.
class BatchingQueue final : public Queue {
 public:
  BatchingQueue(ContextPtr context, VkQueue queue, u32 family)
      : context_(std::move(context)),
        vk_(context_->vk()),
        queue_(queue),
        timestamp_bits_(queue_families(context_->adapter()).at(family).timestampValidBits),
        pool_(context_->device(),
              VkCommandPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                      .queueFamilyIndex = family},
              vk_.CreateCommandPool, vk_.DestroyCommandPool) {}

  ~BatchingQueue() override {
    for (const Batch& batch : in_flight_) context_->wait_for(batch.fence.get());
  }

  void run(const CommandsPtr& commands) override {
    guarded([&] {
      Batch& batch = open_batch();
      batch.held.push_back(commands);
      record(*commands, batch.commands);
      retire(kBatchesInFlight);
      if (in_flight_.empty() || batch.held.size() >= kCallsPerBatch) submit();
    });
  }

  void flush() override {
    guarded([&] { submit(); });
  }

  void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) override {
    for (u64 done = 0; done < data.size(); done += kStagingBytes) {
      const auto part = data.subspan(done, std::min(kStagingBytes, data.size() - done));
      const auto staging = std::make_shared<Buffer>(context_, part.size(), Memory::Upload);
      staging->copy_in(part);
      guarded([&] {
        copy(staging, buffer, {0, offset + done, part.size()});
        if (held_bytes_ += part.size(); held_bytes_ >= kStagingBytes) submit();
      });
    }
  }

  void read(const BufferPtr& buffer, u64 offset, std::span<std::byte> data) override {
    for (u64 done = 0; done < data.size(); done += kStagingBytes) {
      const auto part = data.subspan(done, std::min(kStagingBytes, data.size() - done));
      const auto staging = std::make_shared<Buffer>(context_, part.size(), Memory::Download);
      guarded([&] { copy(buffer, staging, {offset + done, 0, part.size()}); });
      finish();
      staging->copy_out(part);
    }
  }

  void finish() override {
    guarded([&] {
      submit();
      retire(0);
    });
  }

  double time(std::span<const Job> calls, u32 count) override {
    if (timestamp_bits_ == 0) fail(Status::Unsupported, "this device's queue has no timestamps");
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2};
    const Owned<VkQueryPool> queries(context_->device(), info, vk_.CreateQueryPool,
                                     vk_.DestroyQueryPool);
    guarded([&] {
      VkCommandBuffer commands = open_batch().commands;
      vk_.CmdResetQueryPool(commands, queries.get(), 0, 2);
      vk_.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries.get(), 0);
      for (u32 i = 0; i < count; ++i) {
        for (const Step& step : calls[i % calls.size()]) record(*step.commands, commands);
      }
      vk_.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries.get(), 1);
    });
    finish();

    std::array<u64, 2> ticks{};
    check(vk_.GetQueryPoolResults(context_->device(), queries.get(), 0, 2, sizeof(ticks),
                                  ticks.data(), sizeof(u64), VK_QUERY_RESULT_64_BIT),
          "reading timestamps");
    const u64 elapsed = (ticks[1] - ticks[0]) & (kSaturated >> (64 - timestamp_bits_));
    return static_cast<double>(elapsed) * context_->adapter().properties.limits.timestampPeriod /
           1e3;
  }

 private:
  /// After a failure, earlier work may never have run. No later read must look as if it had.
  template <class Action>
  void guarded(const Action& action) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void record(const anygemm::Commands& call, VkCommandBuffer commands) const {
    static_cast<const Commands&>(call).record(commands);
    record_compute_barrier(vk_, commands);
  }

  void copy(const BufferPtr& from, const BufferPtr& to, const VkBufferCopy& region) {
    constexpr VkPipelineStageFlags kStages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    constexpr VkMemoryBarrier kBarrier{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    Batch& batch = open_batch();
    batch.held.insert(batch.held.end(), {from, to});
    const auto barrier = [&](VkPipelineStageFlags before, VkPipelineStageFlags after) {
      vk_.CmdPipelineBarrier(batch.commands, before, after, 0, 1, &kBarrier, 0, nullptr, 0,
                             nullptr);
    };
    barrier(kStages, VK_PIPELINE_STAGE_TRANSFER_BIT);
    vk_.CmdCopyBuffer(batch.commands, handle_of(from), handle_of(to), 1, &region);
    barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, kStages | VK_PIPELINE_STAGE_HOST_BIT);
  }

  Batch new_batch() const {
    Batch batch{.fence = context_->create_fence()};
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .commandBufferCount = 1};
    check(vk_.AllocateCommandBuffers(context_->device(), &info, &batch.commands),
          "allocating a command buffer");
    return batch;
  }

  Batch& open_batch() {
    if (!recording_) {
      retire(kBatchesInFlight);
      if (spare_.empty()) spare_.push_back(new_batch());
      const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
      check(vk_.BeginCommandBuffer(spare_.front().commands, &info), "recording commands");
      recording_ = true;
    }
    return spare_.front();
  }

  void submit() {
    if (!std::exchange(recording_, false)) return;
    Batch& batch = spare_.front();
    check(vk_.EndCommandBuffer(batch.commands), "recording commands");
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &batch.commands};
    const auto turn = context_->turn_to_submit();
    check(vk_.QueueSubmit(queue_, 1, &info, batch.fence.get()), "submitting work");
    in_flight_.splice(in_flight_.end(), spare_, spare_.begin());
    held_bytes_ = 0;
  }

  /// Recycles the batches that are done, and waits until at most `allowed` are not.
  void retire(size_t allowed) {
    VkDevice device = context_->device();
    while (!in_flight_.empty()) {
      Batch& batch = in_flight_.front();
      if (in_flight_.size() <= allowed &&
          vk_.GetFenceStatus(device, batch.fence.get()) == VK_NOT_READY) {
        return;
      }
      check(context_->wait_for(batch.fence.get()), "waiting for the GPU");
      check(vk_.ResetFences(device, 1, &batch.fence.get()), "waiting for the GPU");
      batch.held.clear();
      spare_.splice(spare_.end(), in_flight_, in_flight_.begin());
    }
  }

  ContextPtr context_;
  const Functions& vk_;
  VkQueue queue_;
  u32 timestamp_bits_;
  Owned<VkCommandPool> pool_;

  std::mutex mutex_;
  std::list<Batch> spare_;  ///< The first is the one that is being recorded, if any is.
  std::list<Batch> in_flight_;
  bool recording_ = false;
  u64 held_bytes_ = 0;  ///< Staging memory in the open batch.
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Queue> open_queue(ContextPtr context, VkQueue queue, u32 family) {
  return std::make_unique<BatchingQueue>(std::move(context), queue, family);
}

std::vector<VkQueueFamilyProperties> queue_families(const Adapter& adapter) {
  return enumerate<VkQueueFamilyProperties>([&](u32* count, VkQueueFamilyProperties* items) {
    adapter.vk.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, items);
  });
}

}  // namespace anygemm::vulkan
