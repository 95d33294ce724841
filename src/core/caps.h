#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/dtype.h"

namespace anygemm {

/// Where the elements that a lane holds lie along one axis of a matrix. Each bit of a coordinate
/// is either a bit of the lane's index or depends on the element alone.
struct LaneAxis {
  static constexpr int kFromElement = -1;

  std::vector<int> lane_bit;  ///< For each coordinate bit: the lane bit, or kFromElement.
  std::vector<u32> element;   ///< For each element: its coordinate in lane 0.

  auto operator<=>(const LaneAxis&) const = default;
};

/// Which lane holds which element of a cooperative matrix. The spec leaves this open, so
/// calibration reads it from the device.
struct LaneMap {
  LaneAxis row;
  LaneAxis column;

  auto operator<=>(const LaneMap&) const = default;
};

/// One multiply-accumulate instruction that a subgroup can execute.
struct MatrixUnit {
  Extent shape;
  DType input = DType::F16;
  DType sum = DType::F32;
  std::optional<LaneMap> a_lanes;
  std::optional<LaneMap> b_lanes;
  std::optional<LaneMap> sum_lanes;
  bool transposed = false;  ///< Whether the instruction takes our B as its A, and our A as its B.

  auto operator<=>(const MatrixUnit&) const = default;
};

/// The unit as it looks if it computes Bᵀ Aᵀ for A B. Its lane maps must be known.
MatrixUnit transposed(const MatrixUnit& unit);

/// Of the units that kernels can use, one for each pair of types: the nearest to 16 by 16, and
/// then the deepest.
std::vector<MatrixUnit> preferred_units(const std::vector<MatrixUnit>& listed);

/// The values are those of the C ABI's ag_route.
enum class Route { Matrix = 1, Tiled, Skinny };
inline constexpr std::array kRoutes{Route::Matrix, Route::Tiled, Route::Skinny};

/// The values are those of the C ABI's ag_device_kind.
enum class DeviceKind { Discrete, Integrated, Software };

/// The most that a binding's offset can need.
constexpr u32 kLargestAlignment = 256;

/// All that the planner knows of a device. The defaults are Vulkan 1.1's minimum.
struct DeviceCaps {
  std::string name;
  std::string driver;
  DeviceKind kind = DeviceKind::Integrated;
  u32 cores = 8;  ///< Units that run workgroups independently: SMs, CUs, shader cores.
  u32 subgroup_size = 32;

  u32 max_invocations = 128;
  u32 max_shared_bytes = 16384;
  u32 max_workgroups = 65535;  ///< Along one axis.
  u32 max_bindings = 4;
  u32 resident_shared_bytes = 100 << 10;  ///< For all the workgroups on one core; a guess.
  u64 max_binding_bytes = u64{1} << 27;
  u64 max_buffer_bytes = u64{1} << 30;
  u32 max_image_side = 4096;  ///< Of a 2D image, or 0 if the backend has none.
  u32 binding_alignment = kLargestAlignment;
  u64 work_budget = kSaturated;  ///< The most arithmetic operations in one submission.

  bool float16 = false;      ///< Arithmetic in fp16.
  bool storage16 = false;    ///< 16-bit elements in buffers.
  bool integer_dot = false;  ///< Dot products of four packed bytes.
  // Reading through pointers spares each load a bounds check and most of its address arithmetic.
  bool weight_addresses = false;
  bool operand_addresses = false;

  bool matrix_elements = true;    ///< Whether a lane may reach its own elements of a matrix.
  bool exclusive_writes = false;  ///< Whether a dispatch may not read the buffer that it writes.
  bool matrices_last = false;     ///< Whether only tuning or a request chooses the matrix route.
  bool compiles_only_when_idle = false;
  bool flexible_matrices = false;        ///< Whether any multiple of a listed shape works too.
  std::vector<MatrixUnit> matrix_units;  ///< At most one for each pair of types.
  std::map<Route, std::string> faults;   ///< Why these routes are not to be used.
  bool calibrated = false;
};

}  // namespace anygemm
