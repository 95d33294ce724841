// Each allocation on the host fails in turn. The sanitised build shows that nothing then leaks.
#include <gmock/gmock.h>

#include <cstdlib>

#include "check/case.h"

namespace {

thread_local int64_t allocations_left = -1;  // Never reaches 0 from below.

}  // namespace

void* operator new(size_t size) {
  void* memory = allocations_left-- == 0 ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace {

/// Stops at the first call that fails.
ag_status plan_and_bind(const check::Case& spec) {
  const ag_device_options options{.profile = "webgpu-default"};
  ag_device* device = nullptr;
  ag_buffer* arena = nullptr;
  ag_weights* weights = nullptr;
  ag_plan* plan = nullptr;
  std::array<ag_job*, 2> jobs{};
  ag_status status = ag_device_create_on_paper(&options, &device);
  if (status == AG_OK) status = ag_buffer_create(device, 4096, &arena);
  const ag_weights_sources sources{{arena}};
  if (status == AG_OK) {
    status = ag_weights_create(device, &*spec.weights, &sources, &weights, jobs.data());
  }
  ag_gemm gemm = ag_gemm_linear(AG_F32, 1, weights);
  gemm.tactic = "tiled:t1x4x8:w1x1x1:none:p0:s1";
  if (status == AG_OK) status = ag_plan_create(device, &gemm, &plan);
  const ag_args args{.a = {arena}, .out = {arena, 2048}, .weights = weights};
  if (status == AG_OK) status = ag_plan_bind(plan, &args, &jobs[1]);

  ag_device_destroy(device);
  ag_buffer_destroy(arena);
  ag_weights_destroy(weights);
  ag_plan_destroy(plan);
  for (ag_job* job : jobs) ag_job_destroy(job);
  return status;
}

TEST(HostMemory, MayRunOutAnywhere) {
  const check::Case spec = check::linear_case(AG_F32, 1, 4, 8);
  const int64_t before = allocations_left;
  ASSERT_EQ(plan_and_bind(spec), AG_OK) << ag_last_error();
  const int64_t count = before - allocations_left;
  int failures = 0;
  // Most are nodes of the kernels' expressions, so the middle is sampled.
  for (int64_t i = 0; i < count; i += i < 200 || count - i < 200 ? 1 : 37) {
    allocations_left = i;
    const ag_status status = plan_and_bind(spec);
    allocations_left = -1;
    ASSERT_THAT(status, testing::AnyOf(AG_OK, AG_OUT_OF_MEMORY)) << ag_last_error();
    failures += status == AG_OK ? 0 : 1;
  }
  EXPECT_GT(failures, 200);
}

}  // namespace
