#include "backends/webgpu/native/queue.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/webgpu/native/objects.h"

namespace anygemm::webgpu {
namespace {

constexpr u64 kStagingBytes = u64{16} << 20;
// Bounds the memory that finished-with buffers hold while the host runs ahead of the GPU.
constexpr u64 kSubmissionsInFlight = 32;

using Count = std::atomic<u64>;
using MapStatus = std::atomic<std::optional<WGPUMapAsyncStatus>>;

class WebGpuQueue final : public Queue {
 public:
  explicit WebGpuQueue(ContextPtr context) : context_(std::move(context)) {
    const auto held = context_->lock();
    queue_ = context_->own(wgpuDeviceGetQueue(context_->device()), wgpuQueueRelease);
  }

  void run(const CommandsPtr& commands) override {
    submit([&](WGPUCommandEncoder encoder) {
      record_pass(*context_, encoder, [&](auto* pass) { record({{commands}}, pass); });
    });
  }

  void flush() override {}

  void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) override {
    while (!data.empty()) {
      const bool whole = offset % 4 == 0 && data.size() >= 4;
      const u64 size = whole ? std::min<u64>(data.size() / 4 * 4, kStagingBytes)
                             : std::min<u64>(data.size(), 4 - offset % 4);
      if (whole) {
        write_words(buffer, offset, data.first(size));
      } else {
        write_within_word(buffer, offset, data.first(size));
      }
      offset += size;
      data = data.subspan(size);
    }
  }

  void read(const BufferPtr& buffer, u64 offset, std::span<std::byte> data) override {
    for (u64 done = 0; done < data.size(); done += kStagingBytes) {
      read_part(handle_of(buffer), offset + done,
                data.subspan(done, std::min(kStagingBytes, data.size() - done)));
    }
  }

  void finish() override {
    context_->wait([&, last = submitted_.load()] { return *done_ >= last; });
  }

  double time(std::span<const Job> calls, u32 count) override {
    Ref<WGPUQuerySetImpl> queries;
    context_->checked("making a query set", [&] {
      if (!wgpuDeviceHasFeature(context_->device(), WGPUFeatureName_TimestampQuery)) {
        fail(Status::Unsupported, "this device has no timestamps");
      }
      const WGPUQuerySetDescriptor info{.type = WGPUQueryType_Timestamp, .count = 2};
      queries =
          context_->own(wgpuDeviceCreateQuerySet(context_->device(), &info), wgpuQuerySetRelease);
    });
    std::array<u64, 2> nanoseconds{};
    const Buffer resolved(*context_, sizeof(nanoseconds),
                          WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc);
    submit([&](WGPUCommandEncoder encoder) {
      const WGPUPassTimestampWrites stamps{nullptr, queries.get(), 0, 1};
      const auto all = [&](WGPUComputePassEncoder pass) {
        for (u32 i = 0; i < count; ++i) record(calls[i % calls.size()], pass);
      };
      record_pass(*context_, encoder, all, &stamps);
      wgpuCommandEncoderResolveQuerySet(encoder, queries.get(), 0, 2, resolved.handle(), 0);
    });
    read_part(resolved.handle(), 0, std::as_writable_bytes(std::span(nanoseconds)));
    return static_cast<double>(nanoseconds[1] - nanoseconds[0]) / 1000;
  }

 private:
  void submit(const std::function<void(WGPUCommandEncoder)>& body) {
    context_->wait([&] { return *done_ + kSubmissionsInFlight > submitted_; });
    // Some implementations abort if invalid commands are submitted, so they are checked first.
    Ref<WGPUCommandBufferImpl> commands;
    context_->checked("recording commands", [&] {
      const auto encoder = context_->own(
          wgpuDeviceCreateCommandEncoder(context_->device(), nullptr), wgpuCommandEncoderRelease);
      body(encoder.get());
      commands =
          context_->own(wgpuCommandEncoderFinish(encoder.get(), nullptr), wgpuCommandBufferRelease);
    });
    context_->checked("submitting work", [&] {
      WGPUCommandBuffer handle = commands.get();
      wgpuQueueSubmit(queue_.get(), 1, &handle);
      const auto on_done = [](WGPUQueueWorkDoneStatus, WGPUStringView, void* lent, void*) {
        ++*collect<Count>(lent);
      };
      wgpuQueueOnSubmittedWorkDone(
          queue_.get(), {nullptr, WGPUCallbackMode_AllowSpontaneous, on_done, lend(done_)});
      ++submitted_;
    });
  }

  void write_words(const BufferPtr& buffer, u64 offset, std::span<const std::byte> words) {
    context_->checked("writing a buffer", [&] {
      wgpuQueueWriteBuffer(queue_.get(), handle_of(buffer), offset, words.data(), words.size());
    });
    // The staging memory of writes is only freed by a submission.
    if (staged_bytes_ += words.size(); staged_bytes_ >= kStagingBytes) {
      staged_bytes_ = 0;
      submit([](WGPUCommandEncoder) {});
    }
  }

  /// WebGPU copies only whole words.
  void write_within_word(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) {
    const auto held = context_->lock();
    std::array<std::byte, 4> word{};
    read_part(handle_of(buffer), offset / 4 * 4, word);
    std::ranges::copy(data, word.begin() + offset % 4);
    write_words(buffer, offset / 4 * 4, word);
  }

  void read_part(WGPUBuffer buffer, u64 offset, std::span<std::byte> data) {
    const u64 size = round_up(offset % 4 + data.size(), 4);
    const Buffer staging(*context_, size, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    submit([&](WGPUCommandEncoder encoder) {
      wgpuCommandEncoderCopyBufferToBuffer(encoder, buffer, offset / 4 * 4, staging.handle(), 0,
                                           size);
    });
    const auto status = std::make_shared<MapStatus>();
    context_->checked("reading a buffer", [&] {
      const auto on_mapped = [](WGPUMapAsyncStatus result, WGPUStringView, void* lent, void*) {
        *collect<MapStatus>(lent) = result;
      };
      wgpuBufferMapAsync(staging.handle(), WGPUMapMode_Read, 0, size,
                         {nullptr, WGPUCallbackMode_AllowSpontaneous, on_mapped, lend(status)});
    });
    context_->wait([&] { return status->load().has_value(); });
    if (status->load() != WGPUMapAsyncStatus_Success) {
      fail(Status::DeviceLost, "the device was lost while reading a buffer");
    }
    context_->checked("reading a buffer", [&] {
      const void* mapped = wgpuBufferGetConstMappedRange(staging.handle(), 0, size);
      std::memcpy(data.data(), static_cast<const std::byte*>(mapped) + offset % 4, data.size());
      wgpuBufferUnmap(staging.handle());
    });
  }

  ContextPtr context_;
  Ref<WGPUQueueImpl> queue_;
  Count submitted_ = 0;
  std::shared_ptr<Count> done_ = std::make_shared<Count>(0);
  Count staged_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Queue> open_queue(ContextPtr context) {
  return std::make_unique<WebGpuQueue>(std::move(context));
}

}  // namespace anygemm::webgpu
