#include "api/known_answer.h"

#include "api/job.h"
#include "plan/candidates.h"
#include "plan/classify.h"
#include "plan/legality.h"
#include "plan/lowering.h"

namespace anygemm {
namespace {

// Ragged against every matrix shape, and small enough that fp16 sums stay exact.
constexpr Extent kCheck{19, 44, 72};

constexpr u32 kSaltOfB = 1U << 16;

// From -3 to 3, with no period along either axis that a lane permutation could hide behind.
int check_value(u32 outer, u32 k, u32 salt) {
  return static_cast<int>(((outer * 131 + k + salt) * 2654435761U >> 13) % 7) - 3;
}

/// The bits of a small integer in some type.
u32 encode(int value, DType type) {
  const u32 f32 = std::bit_cast<u32>(static_cast<float>(value));
  if (!is_float(type)) return static_cast<u32>(value);
  if (type == DType::F32 || value == 0) return f32;
  if (type == DType::BF16) return f32 >> 16;
  return (f32 >> 16 & 0x8000) | (((f32 & 0x7FFFFFFF) >> 13) - ((127 - 15) << 10));
}

Problem problem_for(const MatrixUnit& unit) {
  return {.m = kCheck.m,
          .n = kCheck.n,
          .k = kCheck.k,
          .min_m = kCheck.m,
          .a = {unit.input, 0, kCheck.k, 1},
          .b = {unit.input, 0, 1, kCheck.k},
          .out = {is_float(unit.input) ? DType::F32 : DType::I32, 0, kCheck.n, 1},
          .allow_f16_sums = unit.sum == DType::F16};
}

std::vector<std::byte> operand(u32 rows, u32 salt, DType type) {
  std::vector<std::byte> bytes;
  for (u32 i = 0; i < rows * kCheck.k; ++i) {
    const u32 bits = encode(check_value(i / kCheck.k, i % kCheck.k, salt), type);
    for (u32 b = 0; b < size_of(type); ++b) bytes.push_back(static_cast<std::byte>(bits >> 8 * b));
  }
  return bytes;
}

}  // namespace

std::string Check::name() const {
  return concat(name_of(tactic), " on ", name_of(unit.input), " with ", name_of(unit.sum), " sums");
}

std::optional<Check> check_of(DeviceCaps caps, Route route, const MatrixUnit& unit, Staged staged) {
  Tactic tactic{route, {4, 4, 8}, {2, 4, route == Route::Skinny ? 4U : 1U}, staged};
  if (route == Route::Matrix) {
    caps.matrix_units = {unit};
    tactic = {route, smallest_matrix_tile(unit, staged), {}, staged};
  }
  const Problem problem = problem_for(unit);
  const GemmKernel kernel =
      gemm_kernel(Staging(problem), caps, choose_unit(problem, caps, route).value(), tactic);
  if (!objection_to(kernel, caps).empty()) return std::nullopt;
  caps.faults.clear();
  return Check{caps, unit, tactic};
}

BufferPtr pose(const Check& check, Device& device, Queue& queue) {
  const auto upload = [&](const std::vector<std::byte>& bytes) {
    BufferPtr buffer = device.allocate(bytes.size());
    queue.write(buffer, 0, bytes);
    return buffer;
  };
  ArgBuffers buffers{upload(operand(kCheck.m, 0, check.unit.input)),
                     upload(operand(kCheck.n, kSaltOfB, check.unit.input))};
  BufferPtr out = buffers[static_cast<size_t>(Arg::Out)] =
      upload(std::vector(sizeof(u32) * kCheck.m * kCheck.n, std::byte{0x7F}));
  const Plan plan = make_plan(problem_for(check.unit), check.caps, {.tactic = check.tactic});
  for (const Step& step :
       make_job(device, lower(plan, check.caps, kCheck.m, {}), plan.kernels, buffers)) {
    queue.run(step.commands);
  }
  return out;
}

std::string judge(const Check& check, std::span<const u32> answer) {
  for (u32 i = 0; i < kCheck.m * kCheck.n; ++i) {
    int sum = 0;
    for (u32 k = 0; k < kCheck.k; ++k) {
      sum += check_value(i / kCheck.n, k, 0) * check_value(i % kCheck.n, k, kSaltOfB);
    }
    if (answer[i] != encode(sum, problem_for(check.unit).out.type)) return "it gave a wrong answer";
  }
  return {};
}

}  // namespace anygemm
