#include "device/products.h"
#include "vulkan/caller.h"
#include "vulkan/validation.h"

namespace {

using testing::Each;
using testing::ElementsAre;

void record(const ag::Job& job, VkCommandBuffer commands) {
  ag::check(ag_vk_job_record(job.get(), commands));
}

TEST(BorrowedDevice, NeedsNoOptionalFeatureAndNeverSubmits) {
  Caller caller(Caller::Features::None);
  const ag::Device device = caller.borrow();
  const Caller::Memory a = caller.allocate(device, {0, 0, 0, 0});
  const Caller::Memory out = caller.allocate(device, {0, 0, 0, 0});
  const Caller::Memory copy = caller.allocate(device, {0, 0, 0, 0});
  const ag::Job job =
      ag::Plan(device, ag_gemm_dense(AG_F32, 2, 2, 2))
          .bind({.a = a.buffer.slice(), .b = a.buffer.slice(), .out = out.buffer.slice()});

  caller.submit([&](VkCommandBuffer commands) {
    const std::array<float, 4> values{1, 2, 3, 4};
    const VkBufferCopy region{0, 0, sizeof(values)};
    vkCmdUpdateBuffer(commands, a.handle, 0, sizeof(values), values.data());
    record_barrier(commands);
    record(job, commands);
    record_barrier(commands);
    vkCmdCopyBuffer(commands, out.handle, copy.handle, 1, &region);
  });
  EXPECT_THAT(copy.floats, ElementsAre(7, 10, 15, 22));
  EXPECT_EQ(Caller::counts().submissions, 0);
  EXPECT_EQ(device.info().matrix_unit_count, 0);
  expect_error(AG_INVALID_ARGUMENT, "borrowed", [&] { job.run(); });
}

class MatrixUnits : public testing::TestWithParam<bool> {};

TEST_P(MatrixUnits, OnePlanIsRecordedTwiceWithOtherBuffersAndRows) {
  constexpr size_t kN = 24;
  constexpr size_t kK = 40;
  const bool calibrated = GetParam();
  Caller caller(Caller::Features::Wanted);
  const ag::Device device = caller.borrow();
  if (calibrated) caller.calibrate(device);
  EXPECT_EQ(device.info().calibrated, calibrated);

  const Caller::Memory w = caller.allocate(device, std::vector<float>(kN * kK, 0.5));
  const auto [weights, packing] =
      ag::Weights::with_job(device, {kN, kK, 1, {AG_F32, 0, kK, 1}}, {w.buffer.slice()});
  ag_gemm gemm = ag_gemm_linear(AG_F32, 20, weights.get());
  gemm.min_m = 3;
  gemm.flags = AG_ALLOW_F16_OPERANDS;
  gemm.route = AG_ROUTE_MATRIX;
  const ag::Plan plan(device, gemm);

  const Caller::Memory few = caller.allocate(device, std::vector<float>(3 * kK, 1));
  const Caller::Memory many = caller.allocate(device, std::vector<float>(20 * kK, 2));
  const Caller::Memory few_out = caller.allocate(device, std::vector<float>(3 * kN));
  const Caller::Memory many_out = caller.allocate(device, std::vector<float>(20 * kN));
  const ag::Job first = plan.bind(
      {.m = 3, .a = few.buffer.slice(), .out = few_out.buffer.slice(), .weights = weights.get()});
  const ag::Job second = plan.bind({.m = 20,
                                    .a = many.buffer.slice(),
                                    .out = many_out.buffer.slice(),
                                    .weights = weights.get()});
  EXPECT_GT(Caller::counts().creations, 0);

  Caller::counts() = {};
  caller.submit([&](VkCommandBuffer commands) {
    record(packing, commands);
    record_barrier(commands);
    record(first, commands);
    record(second, commands);
  });
  EXPECT_THAT(few_out.floats, Each(20));
  EXPECT_THAT(many_out.floats, Each(40));
  EXPECT_EQ(Caller::counts().creations, 0);
  EXPECT_EQ(Caller::counts().submissions, 0);
}

INSTANTIATE_TEST_SUITE_P(Calibrated, MatrixUnits, testing::Bool());

// Without this, a missing layer would let every other test pass unchecked.
TEST(ValidationLayer, NoticesAMissingBarrier) {
  Caller caller(Caller::Features::None);
  const ag::Device device = caller.borrow();
  const Caller::Memory a = caller.allocate(device, {1});
  const Caller::Memory out = caller.allocate(device, {0});
  const ag::Plan plan(device, ag_gemm_dense(AG_F32, 1, 1, 1));
  const auto square = [&](const ag::Buffer& from, const ag::Buffer& to) {
    return plan.bind({.a = from.slice(), .b = from.slice(), .out = to.slice()});
  };
  const std::array jobs{square(a.buffer, out.buffer), square(out.buffer, a.buffer)};
  caller.submit([&](VkCommandBuffer commands) {
    for (const ag::Job& job : jobs) record(job, commands);
  });
  const std::string output = testing::internal::GetCapturedStdout();
  testing::internal::CaptureStdout();
  EXPECT_TRUE(has_complaint(output));
  EXPECT_THAT(output, testing::HasSubstr("READ-AFTER-WRITE"));
}

}  // namespace
