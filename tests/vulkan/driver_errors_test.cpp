// Each of the driver's calls that can fail does so in turn. The validation layer reports any
// object that is then left when the device is destroyed.
#include "api/handles.h"
#include "backends/vulkan/queue.h"
#include "backends/vulkan/vulkan_backend.h"
#include "device/products.h"
#include "vulkan/caller.h"

namespace anygemm {
namespace {

/// The library's own queue, on a device whose calls the test can reach.
ag::Device with_queue(const Caller& caller) {
  const ag::Device borrowed = caller.borrow();
  const auto context =
      backend_as<vulkan::VulkanBackend>(*borrowed.get()->device, "Vulkan").context();
  return ag::Device(
      new ag_device(make_device(std::make_unique<vulkan::VulkanBackend>(context),
                                vulkan::open_queue(context, caller.queue(), 0), nullptr)));
}

class DriverError : public testing::TestWithParam<VkResult> {};

TEST_P(DriverError, AtAnyCallIsAnErrorOrIsMadeGood) {
  const Caller caller(Caller::Features::None);
  check::Case spec = check::linear_case(AG_F32, 2, 4, 8);
  spec.weights->storage = AG_IMAGE_2D;
  int errors = 0;
  for (int call = 0; Caller::fault().calls_left < 0; ++call) {
    Caller::fault() = {call, GetParam()};
    try {
      EXPECT_EQ(check::Trial(with_queue(caller), spec).run().failure, "");
    } catch (const ag::Error& error) {
      EXPECT_EQ(error.status(),
                GetParam() == VK_ERROR_DEVICE_LOST ? AG_DEVICE_LOST : AG_OUT_OF_MEMORY)
          << error.what();
      ++errors;
    } catch (const Error&) {
      ++errors;
    }
  }
  Caller::fault() = {};
  EXPECT_GT(errors, 25);
}

INSTANTIATE_TEST_SUITE_P(Each, DriverError,
                         testing::Values(VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_DEVICE_LOST));

TEST(PipelineCache, ThatGrowsWhileItIsReadIsStillExported) {
  const Caller caller(Caller::Features::None);
  const ag::Device device = caller.borrow();
  Caller::fault() = {1, VK_INCOMPLETE};
  EXPECT_NO_THROW(device.export_cache());
  EXPECT_LT(std::exchange(Caller::fault(), {}).calls_left, 0);
}

}  // namespace
}  // namespace anygemm
