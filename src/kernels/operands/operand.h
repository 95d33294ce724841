#pragma once

#include <memory>

#include "kernels/operands/patch.h"
#include "kernels/schedule.h"
#include "kernels/spec.h"

namespace anygemm {

/// A patch's first element. Each coordinate is a multiple of the patch's size.
struct Corner {
  shader::Value outer;
  shader::Value k;  ///< From the start of the step.
  /// Where the workgroup's step starts. Kept apart, it is all that changes in a loop, and one
  /// scalar addition then moves every address on.
  shader::Value step = 0;
};

/// How every loop reads A and B, whatever their layout: a patch at a time.
///
/// A patch may lie anywhere, even past the operand's edges, and memory outside the operand is
/// never touched. Elements past the end of k read as zero. Those past the end of the outer axis
/// are arbitrary, since they only reach outputs that nobody stores.
class Operand {
 public:
  virtual ~Operand() = default;

  /// Issues the loads and waits for none, so that a loop can fetch steps ahead.
  virtual shader::Values fetch(const Corner& corner) const = 0;
  /// Turns what fetch() gave for the same corner into elements of the window's type.
  virtual Patch decode(const shader::Values& fetched, const Corner& corner) const = 0;
};

/// As a size of Window::group: it divides no operand, so corners are always clamped.
constexpr u32 kAnywhere = kMaxElements;

/// What an operand is opened on.
struct Window {
  Port port = Port::A;
  shader::Value origin;  ///< In elements; for packed weights, in bytes / 16.
  shader::Value outer_size;
  shader::Value k_size;
  DType type = DType::F32;  ///< What elements are decoded to.
  PatchShape patch;
  PatchShape group{1, 1};  ///< What the workgroup covers in a step.
  bool whole_steps = false;
  bool by_address = false;
  bool sorted = false;  ///< Whether the outer axis counts a grouped product's sorted rows.
};

Window window_of(const GemmKernel& kernel, const Tile& tile, Port port, PatchShape patch);

/// Opens A or B of a tile's product.
std::unique_ptr<Operand> open_operand(const GemmKernel& kernel, const Tile& tile, Port port,
                                      PatchShape patch);

OperandSpec operand_spec(const GemmKernel& kernel, Port port);

/// How an operand is best read by many invocations at once.
struct Grain {
  PatchShape patch;  ///< The smallest that is read with whole vector loads.
  bool along_k;      ///< How decoded patches' lines run.
  u32 run_depth;     ///< How far memory runs along k before it moves along the outer axis.
};

Grain grain_of(const OperandSpec& spec);

/// Whether the operand can be read in patches of this shape, or in ones that divide it.
bool can_read(const OperandSpec& spec, PatchShape patch);

}  // namespace anygemm
