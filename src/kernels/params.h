// The run-time values that the planner passes to kernels.
#pragma once

#include <array>

#include "shader/value.h"

namespace anygemm {

/// A kernel's buffers, by binding number. Vulkan promises four, so few kernels need the last two.
enum class Port : u32 { A, B, C, Out, Residual, Routes };
constexpr u32 kPorts = 6;

/// Where a port's matrices lie, in elements from the start of its binding.
enum class Place : u32 { Offset, RowStride, ColumnStride, OuterBatchStride, InnerBatchStride };
constexpr u32 kPlaces = 5;

enum class Param : u32 {
  M,
  N,
  K,
  Alpha,
  Beta,
  FirstGroup,    ///< Of the grid, which may take several dispatches.
  InnerBatches,  ///< The size of the inner of two batch dimensions.
  Splits,
  SplitDepth,   ///< The K of one split.
  SplitStride,  ///< Elements from one split's partial sums to the next's.
  AZero,        ///< Zero points, for signed bytes.
  BZero,
  OutZero,
  InverseScale,  ///< Of what the kernel quantises.
  GroupSize,
  FirstExpert,
  FirstPlace,
};

constexpr u32 id_of(Param param) { return static_cast<u32>(param); }
constexpr u32 id_of(Port port, Place place) {
  return id_of(Param::FirstPlace) + static_cast<u32>(port) * kPlaces + static_cast<u32>(place);
}

/// Indexed by id. A backend passes on only those that the kernel declares.
using Params = std::array<u32, id_of(Param::FirstPlace) + kPorts * kPlaces>;

const char* name_of(Port port);

// These declare the parameter in the kernel that is being built.
shader::Value param(Param param);
shader::Value param(Port port, Place place);

}  // namespace anygemm
