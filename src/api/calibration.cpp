#include "api/calibration.h"

#include <utility>

#include "plan/candidates.h"
#include "plan/classify.h"
#include "plan/lanes.h"
#include "plan/legality.h"
#include "plan/lowering.h"

namespace anygemm {
namespace {

// Ragged against every matrix shape, and small enough that fp16 sums stay exact.
constexpr Extent kCheck{19, 44, 72};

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

class Calibrator {
 public:
  Calibrator(Device& device, Queue& queue)
      : device_(device), queue_(queue), caps_(*device.caps()) {}

  /// The unit with the lane maps that prove right, or nothing if the unit itself is wrong.
  std::optional<MatrixUnit> checked(MatrixUnit unit) const {
    adopt_lane_maps(unit, probe(unit), caps_.subgroup_size);
    if (!unit.sum_lanes) unit.b_lanes.reset();  // Reordered columns could not be put back.
    if (multiplies(unit, Staged::None)) return unit;
    unit.a_lanes.reset();
    if (multiplies(unit, Staged::A)) return unit;
    unit.b_lanes.reset();
    unit.sum_lanes.reset();
    if (multiplies(unit, Staged::Both)) return unit;
    return std::nullopt;
  }

 private:
  /// Runs dispatches, and returns the words that they write to Arg::Out.
  std::vector<u32> run(std::span<const KernelSpec> kernels, std::span<const Dispatch> dispatches,
                       ArgBuffers buffers, u32 out_words) const {
    std::vector<u32> words(out_words);
    const auto bytes = std::as_writable_bytes(std::span(words));
    const BufferPtr out = buffers[static_cast<size_t>(Arg::Out)] = upload(bytes);
    queue_.run(device_.backend().bind(dispatches, device_.pipelines(kernels), buffers));
    queue_.read(out, 0, bytes);
    return words;
  }

  BufferPtr upload(std::span<const std::byte> bytes) const {
    BufferPtr buffer = device_.backend().allocate(bytes.size());
    queue_.write(buffer, 0, bytes);
    return buffer;
  }

  std::vector<u32> probe(const MatrixUnit& unit) const {
    const u32 words = probe_report_words(caps_.subgroup_size);
    const KernelSpec kernel = ProbeKernel{{unit.shape, unit.input, unit.sum}, caps_.subgroup_size};
    Dispatch dispatch;
    dispatch.ranges[static_cast<u32>(Port::Out)] = Range{Arg::Out, 0, words * sizeof(u32)};
    return run({&kernel, 1}, {&dispatch, 1}, {}, words);
  }

  BufferPtr operand(u32 rows, u32 salt, DType type) const {
    std::vector<std::byte> bytes;
    for (u32 i = 0; i < rows * kCheck.k; ++i) {
      const u32 bits = encode(check_value(i / kCheck.k, i % kCheck.k, salt), type);
      for (u32 b = 0; b < size_of(type); ++b) {
        bytes.push_back(static_cast<std::byte>(bits >> 8 * b));
      }
    }
    return upload(bytes);
  }

  bool multiplies(const MatrixUnit& unit, Staged staged) const {
    const DType out = is_float(unit.input) ? DType::F32 : DType::I32;
    const Problem problem{.m = kCheck.m,
                          .n = kCheck.n,
                          .k = kCheck.k,
                          .min_m = kCheck.m,
                          .a = {unit.input, 0, kCheck.k, 1},
                          .b = {unit.input, 0, 1, kCheck.k},
                          .out = {out, 0, kCheck.n, 1},
                          .allow_f16_sums = unit.sum == DType::F16};
    DeviceCaps caps = caps_;
    caps.matrix_units = {unit};
    const Extent tile = smallest_matrix_tile(unit, staged);
    const Tactic tactic{Route::Matrix, tile, {}, staged};
    if (!objection_to(gemm_kernel({problem}, caps, unit, tactic), caps).empty()) return false;

    const Plan plan = make_plan(problem, caps, {.tactic = tactic});
    const std::vector<u32> result =
        run(plan.kernels, lower(plan, caps, kCheck.m, {}),
            {operand(kCheck.m, 0, unit.input), operand(kCheck.n, 1U << 16, unit.input)},
            kCheck.m * kCheck.n);
    for (u32 i = 0; i < result.size(); ++i) {
      int sum = 0;
      for (u32 k = 0; k < kCheck.k; ++k) {
        sum += check_value(i / kCheck.n, k, 0) * check_value(i % kCheck.n, k, 1U << 16);
      }
      if (result[i] != encode(sum, out)) return false;
    }
    return true;
  }

  Device& device_;
  Queue& queue_;
  DeviceCaps caps_;
};

}  // namespace

void calibrate(Device& device, Queue& queue) {
  const Calibrator calibrator(device, queue);
  DeviceCaps caps = *device.caps();
  // Nearly all of the time goes to the driver's compiler, so the units are checked side by side.
  std::vector<std::future<std::optional<MatrixUnit>>> checks;
  for (const MatrixUnit& unit : std::exchange(caps.matrix_units, {})) {
    checks.push_back(std::async(std::launch::async, &Calibrator::checked, &calibrator, unit));
  }
  for (auto& check : checks) {
    if (const std::optional<MatrixUnit> unit = check.get()) caps.matrix_units.push_back(*unit);
  }
  caps.calibrated = true;
  device.set_caps(caps);
}

}  // namespace anygemm
