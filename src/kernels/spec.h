// Everything that decides a kernel's source, as plain data. Equal specs share one pipeline, so
// nothing here may vary with a live size, stride or offset except by class.
#pragma once

#include <optional>
#include <variant>

#include "core/caps.h"
#include "core/problem.h"
#include "kernels/tactic.h"

namespace anygemm {

/// An operand in the caller's layout, seen as [outer, k]: outer is m for A and n for B.
struct StridedSpec {
  DType type = DType::F32;
  bool along_k = true;   ///< Whether k, not outer, is the contiguous axis.
  bool aligned = false;  ///< Whether its lines are whole, aligned 16-byte vectors.

  auto operator<=>(const StridedSpec&) const = default;
};

using OperandSpec = std::variant<StridedSpec, WeightFormat>;

/// How the epilogue reaches a matrix of the output's shape.
enum class Access {
  Octets,   ///< Eight aligned columns at a time.
  Quads,    ///< Four aligned columns at a time.
  Rows,     ///< By elements, with neighbouring lanes on neighbouring columns.
  Columns,  ///< By elements, with neighbouring lanes on neighbouring rows.
};

struct ResultSpec {
  DType type = DType::F32;
  Access access = Access::Rows;

  /// Consecutive columns that one access covers.
  u32 width() const { return access == Access::Octets ? 8 : access == Access::Quads ? 4 : 1; }

  auto operator<=>(const ResultSpec&) const = default;
};

struct EpilogueSpec {
  ResultSpec out;
  std::optional<ResultSpec> c;
  Activation activation = Activation::None;
  bool partial = false;  ///< Stores one split's bare sums, for a ReduceKernel to finish.
  bool storage16 = false;

  auto operator<=>(const EpilogueSpec&) const = default;
};

struct GemmKernel {
  Tactic tactic;  ///< Its `splits` stays 1: their number is a parameter.
  StridedSpec a;
  OperandSpec b;
  /// The types that are multiplied and summed. The rest of it counts on the matrix route only.
  MatrixUnit unit;
  u32 worker_size = 1;  ///< Invocations in a worker.
  EpilogueSpec epilogue;
  bool batched = false;
  u32 max_rows = 0;  ///< A bound on M, if one tile covers it. Rows past it cost no loads.
  bool whole_steps = false;  ///< Whether K is a multiple of the workgroup's step.
  bool a_by_address = false;
  bool b_by_address = false;
  std::string knobs = anygemm::knobs; // KNOB

  u32 live_rows() const { return max_rows > 0 ? max_rows : tactic.group_tile().m; }
  u32 invocations() const { return tactic.workers.volume() * worker_size; }
  auto operator<=>(const GemmKernel&) const = default;
};

/// Adds up the splits' partial sums, in order, and applies the epilogue.
struct ReduceKernel {
  static constexpr Extent kTile{4, 128, 1};

  EpilogueSpec epilogue;
  bool has_sums = true;  ///< False when K is 0.
  bool batched = false;

  auto operator<=>(const ReduceKernel&) const = default;
};

struct PackKernel {
  static constexpr Extent kTile{1, 32, 128};

  StridedSpec source;

  auto operator<=>(const PackKernel&) const = default;
};

/// Reports which lane holds which element of each of a unit's three matrices.
struct ProbeKernel {
  MatrixUnit unit;
  u32 subgroup_size = 32;

  auto operator<=>(const ProbeKernel&) const = default;
};

using KernelSpec = std::variant<GemmKernel, ReduceKernel, PackKernel, ProbeKernel>;

}  // namespace anygemm
