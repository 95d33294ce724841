#include "plan/profiles.h"

#include <algorithm>

#include "core/error.h"

namespace anygemm {
namespace {

using enum DType;
using enum DeviceKind;

constexpr u64 kMiB = u64{1} << 20;
constexpr u64 k4GiB = 0xFFFFFFFF;

enum Trait : u32 {
  kHalves = 1,  ///< fp16 arithmetic and 16-bit storage.
  kDot = 2,
  kWebGpu = 4,
  kSlowMatrices = 8,  ///< Emulated, or not known to pay.
};

struct Row {
  const char* name;
  DeviceKind kind;
  u32 cores;  ///< Of a typical member.
  u32 subgroup_size;
  u32 shared_kib;
  u32 invocations;
  u64 binding_bytes;
  u32 image_side;
  u32 traits;
  std::vector<MatrixUnit> units;
};

std::vector<Row> rows() {
  const MatrixUnit half{{16, 16, 16}, F16, F16};
  const MatrixUnit mixed{{16, 16, 16}, F16, F32};
  const MatrixUnit brain{{16, 16, 16}, BF16, F32};
  const MatrixUnit bytes{{16, 16, 16}, I8, I32};
  const MatrixUnit deep_bytes{{16, 16, 32}, I8, I32};
  const auto intel = [](u32 n) {
    return std::vector<MatrixUnit>{
        {{8, n, 16}, F16, F32}, {{8, n, 16}, BF16, F32}, {{8, n, 32}, I8, I32}};
  };
  constexpr u32 kUsual = kHalves | kDot;
  constexpr u32 kWary = kUsual | kSlowMatrices;
  // clang-format off
  return {
      {"vulkan-minimum", Integrated,   8,  32, 16,  128,  128 * kMiB,  4096, 0},
      {"webgpu-default", Integrated,   8,  32, 16,  256,  128 * kMiB,     0, kWebGpu},
      {"nvidia-ampere",  Discrete,    46,  32, 48, 1024,       k4GiB, 32768, kUsual, {half, mixed}},
      {"nvidia-ada",     Discrete,    58,  32, 48, 1024,       k4GiB, 32768, kUsual, {half, mixed, deep_bytes}},
      {"nvidia-hopper",  Discrete,   132,  32, 48, 1024,       k4GiB, 32768, kUsual, {half, mixed, brain, deep_bytes}},
      {"nvidia-blackwell", Discrete,  70,  32, 48, 1024,       k4GiB, 32768, kUsual, {half, mixed, deep_bytes}},
      {"rdna2-radv",     Discrete,    40,  64, 64, 1024,       k4GiB, 16384, kUsual},
      {"rdna2-amd",      Discrete,    40,  64, 32, 1024,       k4GiB, 16384, kWary,  {half, mixed}},
      {"rdna3-radv",     Discrete,    60,  64, 64, 1024,       k4GiB, 16384, kUsual, {half, mixed, bytes}},
      {"rdna3-amd",      Discrete,    60,  64, 32, 1024,       k4GiB, 16384, kUsual, {half, mixed, bytes}},
      {"rdna4-radv",     Discrete,    64,  64, 64, 1024,       k4GiB, 32768, kUsual, {half, mixed, brain, bytes}},
      {"rdna4-amd",      Discrete,    64,  64, 32, 1024,       k4GiB, 32768, kUsual, {half, mixed, bytes}},
      {"arc-alchemist",  Discrete,    32,  32, 32, 1024, 1024 * kMiB - 4, 16384, kWary, intel(8)},
      {"intel-xe2",      Discrete,    20,  32, 32, 1024, 1024 * kMiB - 4, 16384, kUsual, intel(16)},
      {"adreno-750",     Integrated,   6,  64, 32, 1024,  128 * kMiB, 16384, kUsual},
      {"adreno-turnip",  Integrated,   6, 128, 32, 2048,  128 * kMiB, 16384, kHalves},
      {"adreno-830",     Integrated,  12,  64, 32, 1024, 2048 * kMiB - 1, 16384, kUsual},
      {"adreno-840",     Integrated,  12,  64, 32, 1024,  128 * kMiB, 16384, kHalves | kSlowMatrices, {{{64, 16, 16}, F16, F16}}},
      {"mali-g78",       Integrated,  14,  16, 32,  512,  256 * kMiB, 16384, kHalves},
      {"mali-g710",      Integrated,  10,  16, 32, 1024, 2048 * kMiB, 32768, kUsual},
      {"mali-g715",      Integrated,  11,  16, 32, 1024, 2048 * kMiB, 16384, kWary,  {{{16, 16, 16}, F32, F32}}},
      {"apple-moltenvk", Integrated,  10,  32, 32, 1024,       k4GiB, 16384, kHalves},
      {"apple-dawn",     Integrated,  10,  32, 32, 1024,   k4GiB - 3,     0, kHalves | kWebGpu, {{{8, 8, 8}, F32, F32}, {{8, 8, 8}, F16, F16}}},
      {"llvmpipe",       Software,     8,   8, 32, 1024,  128 * kMiB, 16384, kHalves, {{{8, 8, 8}, F16, F16}, {{8, 8, 8}, F16, F32}, {{8, 8, 8}, I8, I32}}},
  };
  // clang-format on
}

DeviceCaps caps_of(const Row& row) {
  const auto has = [&](Trait trait) { return (row.traits & trait) != 0; };
  const bool least = row.name == std::string_view("vulkan-minimum");
  const bool addresses = row.kind == Discrete;
  return {.name = row.name,
          .driver = "a profile",
          .kind = row.kind,
          .cores = row.cores,
          .subgroup_size = row.subgroup_size,
          .max_invocations = row.invocations,
          .max_shared_bytes = row.shared_kib << 10,
          .max_bindings = least ? 4U : 8U,
          .max_binding_bytes = row.binding_bytes,
          .max_buffer_bytes = std::max(row.binding_bytes, (has(kWebGpu) ? 256 : 1024) * kMiB),
          .max_image_side = row.image_side,
          .float16 = has(kHalves),
          .storage16 = has(kHalves),
          .integer_dot = has(kDot),
          .weight_addresses = addresses,
          .operand_addresses = addresses,
          .matrix_elements = !has(kWebGpu),
          .exclusive_writes = has(kWebGpu),
          .matrices_last = has(kSlowMatrices),
          .matrix_units = row.units};
}

/// Flexible matrices may be any multiple of the listed shape.
bool can_run(const DeviceCaps& caps, const MatrixUnit& wanted) {
  return std::ranges::any_of(caps.matrix_units, [&](const MatrixUnit& own) {
    const Extent shape = wanted.shape;
    const bool multiple =
        shape.m % own.shape.m == 0 && shape.n % own.shape.n == 0 && shape.k % own.shape.k == 0;
    return own.input == wanted.input && own.sum == wanted.sum &&
           (caps.flexible_matrices ? multiple : shape == own.shape);
  });
}

}  // namespace

const std::vector<DeviceCaps>& profiles() {
  static const std::vector<DeviceCaps> all = [] {
    std::vector<DeviceCaps> list;
    for (const Row& row : rows()) list.push_back(caps_of(row));
    return list;
  }();
  return all;
}

const DeviceCaps& profile_named(std::string_view name) {
  std::string known;
  for (const DeviceCaps& profile : profiles()) {
    if (profile.name == name) return profile;
    known += concat(known.empty() ? "" : ", ", profile.name);
  }
  fail(Status::InvalidArgument, "unknown profile '", name, "'; there are ", known);
}

DeviceCaps lowered_to(const DeviceCaps& profile, DeviceCaps caps) {
  const auto lower = [&](auto... limits) {
    ((caps.*limits = std::min(caps.*limits, profile.*limits)), ...);
  };
  lower(&DeviceCaps::max_invocations, &DeviceCaps::max_shared_bytes, &DeviceCaps::max_workgroups,
        &DeviceCaps::max_bindings, &DeviceCaps::max_binding_bytes, &DeviceCaps::max_buffer_bytes,
        &DeviceCaps::max_image_side, &DeviceCaps::float16, &DeviceCaps::storage16,
        &DeviceCaps::integer_dot, &DeviceCaps::weight_addresses, &DeviceCaps::operand_addresses,
        &DeviceCaps::matrix_elements);
  caps.name = concat(caps.name, " as ", profile.name);
  caps.binding_alignment = std::max(caps.binding_alignment, profile.binding_alignment);
  caps.exclusive_writes = caps.exclusive_writes || profile.exclusive_writes;
  caps.matrices_last = profile.matrices_last;

  std::vector<MatrixUnit> units;
  for (const MatrixUnit& unit : profile.matrix_units) {
    if (can_run(caps, unit)) units.push_back(unit);
  }
  caps.matrix_units = units;
  return caps;
}

}  // namespace anygemm
