// The rules of the specs, on random plans for devices that these tests do not have.
#include <gmock/gmock.h>
#include <spirv-tools/libspirv.h>

#include <cmath>

#include "api/convert.h"
#include "api/source.h"
#include "backends/vulkan/driver_faults.h"
#include "backends/vulkan/spirv.h"
#include "check/random_case.h"
#include "core/archive.h"
#include "host/audit.h"
#include "host/hopper.h"
#include "kernels/generate.h"
#include "kernels/loops/loops.h"
#include "plan/copies.h"
#include "plan/lowering.h"
#include "plan/profiles.h"
#include "shader/glsl.h"

namespace anygemm {
namespace {

using check::Family;
using check::Random;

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

/// Dense, and as large as a model's layers get.
check::Case large_case(Random& random) {
  const auto size = [&](double most) {
    return static_cast<u64>(std::pow(most, 2 * std::abs(random.term()) - 1));
  };
  const auto type = random.pick<ag_type>({AG_F32, AG_F16, AG_F16, AG_BF16});
  const auto scheme = random.pick<ag_scheme>({AG_PLAIN, AG_PLAIN, AG_Q8CSW, AG_Q4_K});
  check::Case spec = check::linear_case(type, size(1e5), size(3e5), 256 * size(128), scheme);
  if (scheme == AG_PLAIN && random.one_in(2)) spec.weights.reset();
  return spec;
}

class Profile : public testing::TestWithParam<DeviceCaps> {
 protected:
  enum class Depth { Plan, Kernels, Spirv };

  void expect_legal(const GemmKernel& kernel) const {
    EXPECT_LE(kernel.invocations(), caps_.max_invocations);
    EXPECT_LE(loop_of(kernel.tactic).habits(kernel).shared_words * 4, caps_.max_shared_bytes);
    if (kernel.tactic.route != Route::Matrix) return;
    EXPECT_THAT(caps_.matrix_units,
                testing::Contains(kernel.unit.transposed ? transposed(kernel.unit) : kernel.unit));
    EXPECT_EQ(kernel.worker_size, caps_.subgroup_size);
  }

  void expect_legal(const Dispatch& dispatch) const {
    EXPECT_TRUE(dispatch.groups >= 1 && dispatch.groups <= caps_.max_workgroups);
    u32 bindings = 0;
    for (const std::optional<Range>& range : dispatch.ranges) {
      if (!range) continue;
      ++bindings;
      EXPECT_TRUE(range->offset % caps_.binding_alignment == 0 && range->size % 4 == 0);
      EXPECT_LE(range->size, caps_.max_binding_bytes);
    }
    EXPECT_LE(bindings, caps_.max_bindings);
  }

  void expect_legal(const shader::Kernel& kernel, const Dispatch& dispatch, Depth depth) {
    u32 shared_bytes = 0;
    for (const shader::SharedDecl& array : kernel.shared) {
      shared_bytes += array.element.bytes() * array.count;
    }
    EXPECT_LE(shared_bytes, caps_.max_shared_bytes);
    EXPECT_LE(kernel.invocations, caps_.max_invocations);
    EXPECT_TRUE(!kernel.uses_subgroups || kernel.invocations % caps_.subgroup_size == 0);
    if (caps_.exclusive_writes) {
      EXPECT_LE(kernel.buffers.size(), caps_.max_bindings);
    } else {
      EXPECT_LE(8 * kernel.addressed_bindings().size() + 4 * kernel.parameters.size(), 128);
    }
    // Every address, and the alignment of every matrix load and store.
    const auto any = [&](u32 count) { return static_cast<u32>(random_.next() % count); };
    EXPECT_EQ(
        audit(kernel, dispatch, caps_.subgroup_size, dispatch.groups - 1, kernel.invocations - 1),
        "");
    EXPECT_EQ(
        audit(kernel, dispatch, caps_.subgroup_size, any(dispatch.groups), any(kernel.invocations)),
        "");
    if (depth == Depth::Spirv) {
      EXPECT_EQ(spirv_fault(kernel), "");
    }
  }

  void expect_legal(const std::vector<KernelSpec>& specs, const std::vector<Dispatch>& dispatches,
                    Depth depth) {
    for (const KernelSpec& spec : specs) {
      if (const auto* gemm = std::get_if<GemmKernel>(&spec)) expect_legal(*gemm);
    }
    std::map<u32, const Dispatch*> last;
    for (const Dispatch& dispatch : dispatches) expect_legal(*(last[dispatch.kernel] = &dispatch));
    for (const auto& [index, dispatch] : last) {
      if (depth == Depth::Plan) return;
      expect_legal(generate_kernel(index == kCopyKernel ? CopyKernel{} : specs[index]), *dispatch,
                   depth);
    }
  }

  void expect_legal(check::Case spec, Depth depth) {
    ag_weights weights;
    if (spec.weights) {
      const Source source = to_source(*spec.weights);
      const Pass pass =
          plan_packing(source.part(panels_of(source.format, caps_).back()), caps_, {});
      // Packers are large, and differ little from one device to another.
      expect_legal(pass.kernels, pass.dispatches, depth == Depth::Spirv ? depth : Depth::Plan);
      weights.format = source.format;
      spec.gemm.weights = &weights;
    }
    const Problem whole = to_problem(spec.gemm);
    Problem problem;
    Cuts(whole, caps_).for_each(whole.m, [&](const Piece& piece) { problem = piece.problem; });
    const Tactic tactic =
        random_.pick(rank(problem, caps_, {to_route(spec.gemm.route)}).tactics).tactic;
    SCOPED_TRACE(name_of(tactic));
    const Plan plan = make_plan(problem, caps_, {.tactic = tactic});
    const std::vector<Dispatch> dispatches = lower(plan, caps_, plan.problem.m, {});
    expect_legal(plan.kernels, dispatches, depth);
    for (const Dispatch& dispatch : dispatches) {
      for (const std::optional<Range>& range : dispatch.ranges) {
        EXPECT_TRUE(!range || range->arg != Arg::Workspace ||
                    range->offset + range->size <= plan.workspace_bytes());
      }
    }
  }

  DeviceCaps caps_ = GetParam();
  Random random_{fingerprint(caps_.name)};
};

TEST_P(Profile, KeepsEveryPlanWithinTheRules) {
  const ag_device_info info = to_c(caps_);
  for (u64 i = 0; i < 2000 && !HasFailure(); ++i) {
    auto route =
        random_.pick<ag_route>({AG_ROUTE_MATRIX, AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY});
    const auto family = random_.pick<Family>({Family::Float, Family::WeightOnly, Family::Integer});
    if (!check::is_usable(route, family, info)) route = AG_ROUTE_TILED;
    const bool large = random_.one_in(8);
    const check::Case spec =
        large ? large_case(random_) : check::random_case(random_.next(), family, route, info);
    // Building a kernel and running its addresses on the host is far slower than planning it.
    const u64 rarity = caps_.calibrated || route == AG_ROUTE_MATRIX ? 1 : 8;
    const Depth depth = i % 200 == 0      ? Depth::Spirv
                        : i % rarity == 0 ? Depth::Kernels
                                          : Depth::Plan;
    SCOPED_TRACE(spec.describe());
    expect_legal(spec, depth);
  }
}

std::vector<DeviceCaps> devices() {
  std::vector<DeviceCaps> all = profiles();
  all.push_back(hopper());
  for (const u32 size : {4, 8, 128}) {
    DeviceCaps& caps = all.emplace_back(profile_named("rdna3-radv"));
    caps.name = concat("subgroups-of-", size);
    caps.subgroup_size = size;
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Each, Profile, testing::ValuesIn(devices()), [](const auto& test) {
  std::string name = test.param.name;
  std::ranges::replace(name, '-', '_');
  return name;
});

Route first_choice(const DeviceCaps& caps, const Request& request = {}) {
  const View square{DType::F16, 0, 2048, 1};
  const Problem problem{
      .m = 2048, .n = 2048, .k = 2048, .min_m = 2048, .a = square, .b = square, .out = square};
  return rank(problem, caps, request).tactics[0].tactic.route;
}

TEST(DeviceClass, DecidesWhetherMatricesComeFirst) {
  for (const char* name : {"nvidia-ada", "rdna3-amd", "intel-xe2", "apple-dawn"}) {
    EXPECT_EQ(first_choice(profile_named(name)), Route::Matrix) << name;
  }
  for (const char* name : {"rdna2-amd", "arc-alchemist", "mali-g715"}) {
    EXPECT_EQ(first_choice(profile_named(name)), Route::Tiled) << name;
    EXPECT_EQ(first_choice(profile_named(name), {Route::Matrix}), Route::Matrix) << name;
  }
}

TEST(KnownFaults, GoByDriverAndArchitecture) {
  const auto choice = [](const vulkan::DriverIdentity& identity) {
    DeviceCaps caps = profile_named("rdna3-amd");
    apply_known_faults(identity, caps);
    return first_choice(caps);
  };
  EXPECT_EQ(choice({VK_DRIVER_ID_AMD_PROPRIETARY, 32, false}), Route::Tiled);
  EXPECT_EQ(choice({VK_DRIVER_ID_AMD_PROPRIETARY, 32, true}), Route::Matrix);
  EXPECT_EQ(choice({VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA, 8}), Route::Tiled);
  EXPECT_EQ(choice({VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA, 16}), Route::Matrix);
  EXPECT_EQ(choice({VK_DRIVER_ID_ARM_PROPRIETARY, 16}), Route::Tiled);
}

}  // namespace
}  // namespace anygemm
