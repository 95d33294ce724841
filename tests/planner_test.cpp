// What the planner would do on a real GPU, which these tests do not have.
#include <gmock/gmock.h>

#include <spirv-tools/libspirv.h>

#include "backends/vulkan/spirv.h"
#include "check/random.h"
#include "kernels/generate.h"
#include "kernels/weights/schemes/scheme.h"
#include "plan/planner.h"
#include "shader/glsl.h"
#include "support/hopper.h"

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

std::string spirv_fault(const shader::Kernel& kernel) {
  const std::vector<u32> words = vulkan::compile_glsl(shader::print_glsl(kernel));
  const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(
      spvContextCreate(SPV_ENV_VULKAN_1_3), spvContextDestroy);
  spv_diagnostic diagnostic = nullptr;
  spvValidateBinary(context.get(), words.data(), words.size(), &diagnostic);
  std::string fault = diagnostic != nullptr ? diagnostic->error : "";
  spvDiagnosticDestroy(diagnostic);
  return fault;
}

TEST(Planner, GivesValidKernelsThatFitTheDevice) {
  const DeviceCaps caps = hopper();
  check::Random random(1);
  for (u32 i = 0; i < 5 * kSchemes.size(); ++i) {
    const auto type = random.pick<DType>({DType::F16, DType::F16, DType::BF16, DType::F32});
    const SourceSpec source{.scheme = i % static_cast<u32>(kSchemes.size()),
                            .values = {type},
                            .group = 32,
                            .scales = type};
    Problem problem =
        linear(type, random.pick<u64>({1, 7, 30, 100, 4000}),
               packed_format(source, random.between(1, 5000), 256 * random.between(1, 20), 1));
    if (source.scheme > 0 && random.one_in(3)) problem.quantize = Quantize::PerRow;
    const Tactic tactic = random.pick(rank(problem, caps, {}).tactics).tactic;
    for (const KernelSpec& spec : make_plan(problem, caps, {.tactic = tactic}).kernels) {
      SCOPED_TRACE(name_of(tactic) + " on " + describe(*problem.weights));
      const shader::Kernel kernel = generate_kernel(spec);
      u32 shared_bytes = 0;
      for (const shader::SharedDecl& array : kernel.shared) shared_bytes += 4 * array.count;
      EXPECT_LE(shared_bytes, caps.max_shared_bytes);
      EXPECT_LE(kernel.invocations, caps.max_invocations);
      EXPECT_EQ(spirv_fault(kernel), "");
    }
  }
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
