#include "anygemm/webgpu.h"
#include "device/products.h"

ag_backend tested_backend() { return AG_WEBGPU; }

// Only the forwarder to Dawn defines this.
bool has_matrices() { return wgpuAdapterPropertiesSubgroupMatrixConfigsFreeMembers != nullptr; }

namespace {

using testing::ElementsAre;

template <class Status, class Object>
void keep(Status /*status*/, Object object, WGPUStringView /*message*/, void* home,
          void* /*unused*/) {
  *static_cast<Object*>(home) = object;
}

/// An application with a device of default limits and no optional feature.
class BorrowedDevice : public testing::Test {
 protected:
  BorrowedDevice() {
    constexpr auto kMode = WGPUCallbackMode_AllowProcessEvents;
    wgpuInstanceRequestAdapter(own_.instance, nullptr,
                               {nullptr, kMode, keep, static_cast<void*>(&own_.adapter)});
    wgpuInstanceProcessEvents(own_.instance);
    wgpuAdapterRequestDevice(own_.adapter, nullptr,
                             {nullptr, kMode, keep, static_cast<void*>(&own_.handle)});
    wgpuInstanceProcessEvents(own_.instance);
    device_.emplace(ag::detail::result_of<ag_device*>(ag_wgpu_device_borrow, &own_, nullptr));
  }

  ~BorrowedDevice() override {
    for (WGPUBuffer buffer : buffers_) wgpuBufferRelease(buffer);
    wgpuDeviceRelease(own_.handle);
    wgpuAdapterRelease(own_.adapter);
    wgpuInstanceRelease(own_.instance);
  }

  WGPUBuffer create(WGPUBufferUsage usage, uint64_t size) {
    const WGPUBufferDescriptor info{.usage = usage | WGPUBufferUsage_CopyDst, .size = size};
    return buffers_.emplace_back(wgpuDeviceCreateBuffer(own_.handle, &info));
  }

  ag::Buffer wrap(WGPUBuffer buffer) const {
    return ag::Buffer(
        ag::detail::result_of<ag_buffer*>(ag_wgpu_buffer_wrap, device_->get(), buffer));
  }

  /// In one submission: writes [[1, 2], [3, 4]] to an arena, squares it there, and copies that out.
  std::vector<float> square(const std::function<void(const ag::Job&, WGPUCommandEncoder)>& record) {
    WGPUBuffer arena = create(WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, 32);
    WGPUBuffer result = create(WGPUBufferUsage_MapRead, 16);
    const ag::Buffer wrapped = wrap(arena);
    WGPUQueue queue = wgpuDeviceGetQueue(own_.handle);
    const std::array<float, 4> values{1, 2, 3, 4};
    wgpuQueueWriteBuffer(queue, arena, 0, values.data(), 16);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(own_.handle, nullptr);
    record(ag::Plan(*device_, ag_gemm_dense(AG_F32, 2, 2, 2))
               .bind({.a = wrapped.slice(), .b = wrapped.slice(), .out = wrapped.slice(16)}),
           encoder);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, arena, 16, result, 0, 16);
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, nullptr);
    wgpuQueueSubmit(queue, 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
    wgpuQueueRelease(queue);

    bool mapped = false;
    const auto note = [](WGPUMapAsyncStatus, WGPUStringView, void* flag, void*) {
      *static_cast<bool*>(flag) = true;
    };
    wgpuBufferMapAsync(result, WGPUMapMode_Read, 0, 16,
                       {nullptr, WGPUCallbackMode_AllowProcessEvents, note, &mapped});
    while (!mapped) wgpuInstanceProcessEvents(own_.instance);
    const auto* floats = static_cast<const float*>(wgpuBufferGetConstMappedRange(result, 0, 16));
    return {floats, floats + 4};
  }

  ag_wgpu_device own_{wgpuCreateInstance(nullptr)};
  std::optional<ag::Device> device_;
  std::vector<WGPUBuffer> buffers_;
};

TEST_F(BorrowedDevice, RecordsIntoAnEncoderAndNeverSubmits) {
  EXPECT_EQ(device_->info().max_shared_bytes, 16384);
  EXPECT_EQ(device_->info().float16, 0);
  EXPECT_THAT(square([](const ag::Job& job, WGPUCommandEncoder encoder) {
                expect_error(AG_INVALID_ARGUMENT, "borrowed", [&] { job.run(); });
                ag::check(ag_wgpu_job_record(job.get(), encoder));
              }),
              ElementsAre(7, 10, 15, 22));
}

TEST_F(BorrowedDevice, RecordsIntoAPassOnceCalibrated) {
  ag::check(ag_wgpu_device_calibrate(device_->get()));
  EXPECT_EQ(device_->info().calibrated, 1);
  EXPECT_THAT(square([](const ag::Job& job, WGPUCommandEncoder encoder) {
                WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, nullptr);
                ag::check(ag_wgpu_job_record_in_pass(job.get(), pass));
                wgpuComputePassEncoderEnd(pass);
                wgpuComputePassEncoderRelease(pass);
              }),
              ElementsAre(7, 10, 15, 22));
}

TEST_F(BorrowedDevice, RefusesWhatIsNotItsToUse) {
  expect_error(AG_INVALID_ARGUMENT, "lacks storage usage",
               [&] { wrap(create(WGPUBufferUsage_Uniform, 16)); });
  EXPECT_EQ(ag_wgpu_device_calibrate(ag::Device::on_paper({.profile = "adreno-750"}).get()),
            AG_INVALID_ARGUMENT);
  EXPECT_THAT(ag_last_error(), testing::HasSubstr("is for WebGPU devices"));
}

TEST_F(BorrowedDevice, ThatIsLostGivesAnError) {
  wgpuDeviceDestroy(own_.handle);
  EXPECT_NE(ag_wgpu_device_calibrate(device_->get()), AG_OK);
}

}  // namespace
