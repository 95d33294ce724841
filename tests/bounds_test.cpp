// Random products on a real GPU's tactics, which are too large for lavapipe to compile.
#include <gmock/gmock.h>

#include "api/convert.h"
#include "api/source.h"
#include "check/random_case.h"
#include "kernels/generate.h"
#include "plan/lowering.h"
#include "support/audit.h"
#include "support/hopper.h"

namespace anygemm {
namespace {

using check::Family;

void expect_in_bounds(const std::vector<KernelSpec>& specs, const std::vector<Dispatch>& dispatches,
                      check::Random& random) {
  std::vector<shader::Kernel> kernels;
  for (const KernelSpec& spec : specs) kernels.push_back(generate_kernel(spec));
  for (const Dispatch& dispatch : dispatches) {
    const shader::Kernel& kernel = kernels[dispatch.kernel];
    const u32 groups = dispatch.groups;
    const auto any = [&](u32 count) { return static_cast<u32>(random.next() % count); };
    for (const u32 group : {groups - 1, any(groups)}) {
      for (const u32 invocation : {kernel.invocations - 1, any(kernel.invocations)}) {
        ASSERT_EQ(audit(kernel, dispatch, hopper().subgroup_size, group, invocation), "");
      }
    }
  }
}

class Bounds : public testing::TestWithParam<std::tuple<Family, ag_route>> {};

TEST_P(Bounds, HoldForEveryKindOfTactic) {
  const auto [family, route] = GetParam();
  const DeviceCaps caps = hopper();
  for (u64 seed = 0; seed < 200; ++seed) {
    check::Case spec = check::random_case(seed, family, route, to_c(caps));
    SCOPED_TRACE(spec.describe());
    check::Random random(seed);
    ag_weights weights;
    if (spec.weights) {
      const Source source = to_source(*spec.weights);
      const Pass packing = plan_packing(source, caps, {});
      expect_in_bounds(packing.kernels, packing.dispatches, random);
      weights.format = source.format;
      spec.gemm.weights = &weights;
    }
    const Problem problem = to_problem(spec.gemm);
    const Tactic tactic = random.pick(rank(problem, caps, {to_route(route)}).tactics).tactic;
    SCOPED_TRACE(name_of(tactic));
    const Plan plan = make_plan(problem, caps, {.tactic = tactic});
    const std::vector<Dispatch> dispatches = lower(plan, caps, plan.problem.m, {});
    expect_in_bounds(plan.kernels, dispatches, random);
    for (const Dispatch& dispatch : dispatches) {
      for (const std::optional<Range>& range : dispatch.ranges) {
        if (!range || range->arg != Arg::Workspace) continue;
        EXPECT_LE(range->offset + range->size, plan.workspace_bytes());
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Hopper, Bounds,
    testing::Combine(testing::Values(Family::Float, Family::WeightOnly, Family::Integer),
                     testing::Values(AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY)));

}  // namespace
}  // namespace anygemm
