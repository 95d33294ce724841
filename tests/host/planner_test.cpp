// What the planner would do on a real GPU, which these tests do not have.
#include <gmock/gmock.h>

#include <set>

#include "host/hopper.h"
#include "plan/planner.h"

namespace anygemm {
namespace {

Problem linear(DType type, u64 m, const WeightFormat& weights) {
  return {.m = m,
          .n = weights.n,
          .k = weights.k,
          .min_m = m,
          .a = {type, 0, weights.k, 1},
          .weights = weights,
          .out = {type, 0, weights.n, 1}};
}

TEST(Planner, ChoosesARouteByTypeAndShape) {
  const auto choice = [](DType type, u64 m, u32 n, u32 k) {
    return rank(linear(type, m, {type, n, k}), hopper(), {}).tactics[0].tactic;
  };
  EXPECT_EQ(choice(DType::F16, 1000, 1001, 1003).route, Route::Matrix);
  EXPECT_EQ(choice(DType::F32, 2048, 2048, 2048).route, Route::Tiled);
  EXPECT_EQ(choice(DType::F32, 1, 4096, 4096).route, Route::Skinny);
  EXPECT_GT(choice(DType::F16, 64, 64, 1 << 18).splits, 1);
  EXPECT_EQ(choice(DType::F16, 4096, 4096, 4096).splits, 1);
}

TEST(Planner, NeedsFewKernelsForAGrowingCache) {
  std::set<KernelSpec> kernels;
  for (u64 length = 1; length <= 1024; ++length) {
    const Problem scores{.m = 1,
                         .n = length,
                         .k = 128,
                         .min_m = 1,
                         .a = {DType::F16, 0, 128, 1},
                         .b = {DType::F16, 0, 1, 128},
                         .out = {DType::F16, 0, length, 1}};
    for (const KernelSpec& kernel : make_plan(scores, hopper(), {}).kernels) kernels.insert(kernel);
  }
  EXPECT_LE(kernels.size(), 16);
}

}  // namespace
}  // namespace anygemm
