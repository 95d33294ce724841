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
  Image image;

  auto operator<=>(const StridedSpec&) const = default;
};

struct PackedSpec {
  WeightFormat format;    ///< Without sizes, if it is a live operand's copy.
  bool backward = false;  ///< Whether B is W itself, not its transpose.

  auto operator<=>(const PackedSpec&) const = default;
};

using OperandSpec = std::variant<StridedSpec, PackedSpec>;

/// How the epilogue reaches a matrix of the output's shape.
enum class Access {
  Octets,   ///< Eight aligned columns at a time.
  Quads,    ///< Four aligned columns at a time.
  Pairs,    ///< Two.
  Rows,     ///< By elements, with neighbouring lanes on neighbouring columns.
  Columns,  ///< By elements, with neighbouring lanes on neighbouring rows.
};

struct ResultSpec {
  DType type = DType::F32;
  Access access = Access::Rows;
  Image image;

  /// Consecutive columns that one access covers.
  u32 width() const { return access < Access::Rows ? 8 >> static_cast<u32>(access) : 1; }

  auto operator<=>(const ResultSpec&) const = default;
};

struct DequantizeSpec {
  std::optional<WeightFormat> weights;  ///< B, without sizes, if it has terms for each column.
  std::optional<DType> rows;            ///< A's type, if it is a copy with terms after each row.
  bool a_zero = false;                  ///< Whether the sums still include a zero point.
  bool b_zero = false;
  bool group_zero = false;  ///< In place of a_zero: the loop takes it out of each group's sum.

  auto operator<=>(const DequantizeSpec&) const = default;
};

/// The optional ways in which a kernel may reach a result.
struct Reach {
  bool storage16 = false;
  bool by_address = false;

  auto operator<=>(const Reach&) const = default;
};

/// How a grouped product finds each row's expert.
struct Routing {
  bool sorted = false;  ///< Whether rows were sorted by expert, or each is a matrix of its own.
  u32 bound = 0;        ///< Experts in the weights that are bound.
  u32 all = 0;

  auto operator<=>(const Routing&) const = default;
};

struct EpilogueSpec {
  DequantizeSpec dequantize;
  ResultSpec out;
  std::optional<ResultSpec> c;
  Activation activation = Activation::None;
  bool partial = false;  ///< Stores one split's bare sums, for a ReduceKernel to finish.
  Reach reach;
  std::optional<ResultSpec> residual;
  bool gated = false;
  bool sorted = false;  ///< Whether rows go back to where they were sorted from.

  bool is_bare() const { return partial || out.type == DType::I32; }
  /// The sums that one store takes.
  u32 width() const { return out.width() * (gated ? 2 : 1); }

  auto operator<=>(const EpilogueSpec&) const = default;
};

struct GemmKernel {
  Tactic tactic;  ///< Without its splits and copies, which are the planner's business.
  StridedSpec a;
  OperandSpec b;
  /// The types that are multiplied and summed. The rest of it counts on the matrix route only.
  MatrixUnit unit;
  u32 worker_size = 1;  ///< Invocations in a worker.
  EpilogueSpec epilogue;
  bool batched = false;
  u32 max_rows = 0;          ///< A bound on M, if one tile covers it. Rows past it cost no loads.
  bool whole_steps = false;  ///< Whether K is a multiple of the workgroup's step.
  bool integer_dot = false;
  bool a_by_address = false;
  bool b_by_address = false;
  std::optional<Routing> routing;
  bool gathers_a = false;  ///< Whether the rows of A are found through Port::Routes.

  /// The k after which integer sums must be scaled, or 0 if they never are.
  u32 scale_group() const {
    const auto* packed = std::get_if<PackedSpec>(&b);
    return packed != nullptr && unit.input == DType::I8 ? packed->format.group() : 0;
  }
  /// Of the sums that reach the epilogue.
  DType sum_type() const {
    return unit.input == DType::I8 && scale_group() == 0 ? DType::I32 : DType::F32;
  }
  u32 live_rows() const { return max_rows > 0 ? max_rows : tactic.group_tile().m; }
  u32 invocations() const { return tactic.workers.volume() * worker_size; }
  auto operator<=>(const GemmKernel&) const = default;
};

/// Adds up the splits' partial sums, in order, and applies the epilogue.
struct ReduceKernel {
  static constexpr Extent kTile{4, 128, 1};

  EpilogueSpec epilogue;
  DType sums = DType::F32;
  bool has_sums = true;  ///< False when K is 0.
  bool batched = false;

  auto operator<=>(const ReduceKernel&) const = default;
};

/// Copies A into the workspace, as rows padded to whole blocks with what stands for 0. If it
/// quantises, 16 bytes follow each row: its scale, its zero point, and the sum of centred codes.
struct RowsKernel {
  static constexpr u32 kRun = 16;  ///< Elements that an invocation takes at once.

  StridedSpec source;
  DType type = DType::I8;  ///< Codes that are stored as floats have the zero point taken out.
  Quantize quantize = Quantize::None;
  DType scales = DType::F32;  ///< Of those that the caller gives.
  DType zeros = DType::I8;
  bool for_nibbles = false;  ///< Orders k as 4-bit weights are decoded into bytes.
  bool negatable = false;    ///< Mirrors a row whose zero point is -128, so that -zero is a byte.
  u32 team = 1;              ///< Invocations that share a row.
  u32 invocations = 1;
  bool batched = false;
  bool sorted = false;  ///< Whether it takes rows in the order of Port::Routes.

  bool quantizes() const { return quantize != Quantize::None || !is_float(source.type); }
  Extent tile() const { return {invocations / team}; }
  auto operator<=>(const RowsKernel&) const = default;
};

struct PackFloatsKernel {
  static constexpr Extent kTile{1, 32, 128};

  StridedSpec source;
  bool gated = false;

  auto operator<=>(const PackFloatsKernel&) const = default;
};

/// Weights as the caller holds them.
struct SourceSpec {
  u32 scheme = 0;  ///< An index into kSchemes.
  StridedSpec values;
  u32 group = 0;
  std::optional<DType> scales;
  std::optional<DType> zeros;
  bool gated = false;

  auto operator<=>(const SourceSpec&) const = default;
};

struct PackCodesKernel {
  static constexpr Extent kTile{1, 32, 1};

  SourceSpec source;
  u32 invocations = 128;

  auto operator<=>(const PackCodesKernel&) const = default;
};

/// Finds the smallest scales at which no float is clipped.
struct ScalesKernel {
  static constexpr u32 kInvocations = 128;

  DType floats = DType::F32;
  DType scales = DType::F32;
  u32 bits = 4;
  u32 team = 1;  ///< Invocations that share a group.

  Extent tile() const { return {1, kInvocations / team}; }
  auto operator<=>(const ScalesKernel&) const = default;
};

/// Rounds floats to codes, given their scales.
struct CodesKernel {
  DType floats = DType::F32;
  DType scales = DType::F32;
  u32 bits = 4;
  ResultSpec codes;

  Extent tile() const { return {1, 64 * codes.width()}; }
  auto operator<=>(const CodesKernel&) const = default;
};

/// Copies M lines of N words to one dense run. They start at any byte of a source of K words.
struct CopyKernel {
  static constexpr u32 kInvocations = 128;

  auto operator<=>(const CopyKernel&) const = default;
};

/// Copies N vectors to the image that packed weights live in.
struct TexelsKernel {
  static constexpr u32 kInvocations = 128;

  auto operator<=>(const TexelsKernel&) const = default;
};

/// Sorts a grouped product's rows by expert.
struct SortKernel {
  Routing routing;
  u32 tile_rows = 1;
  u32 invocations = 128;

  auto operator<=>(const SortKernel&) const = default;
};

/// Reports which lane holds which element of each of a unit's three matrices.
struct ProbeKernel {
  MatrixUnit unit;
  u32 subgroup_size = 32;

  auto operator<=>(const ProbeKernel&) const = default;
};

using KernelSpec =
    std::variant<GemmKernel, ReduceKernel, RowsKernel, PackFloatsKernel, PackCodesKernel,
                 ScalesKernel, CodesKernel, CopyKernel, TexelsKernel, SortKernel, ProbeKernel>;

}  // namespace anygemm
