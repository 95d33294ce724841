#include "plan/workload.h"

#include "kernels/loops/loops.h"
#include "kernels/operands/operand.h"

namespace anygemm {
namespace {

/// What it takes to bring one element from memory into a register, in the type that is multiplied.
struct Reading {
  double bytes = 0;
  double instructions = 0;
  double scatter = 1;  ///< Cache accesses over the fewest possible.
};

Reading reading_of(const OperandSpec& spec, DType input, bool staged) {
  const auto* strided = std::get_if<StridedSpec>(&spec);
  const DType type = strided ? strided->type : std::get<PackedSpec>(spec).format.type;
  Reading reading{.bytes = 1.0 * size_of(type)};
  reading.instructions = reading.bytes / 16 * 3 + (type == input ? 0 : 1);
  if (strided == nullptr) return reading;
  if (!strided->aligned) {
    reading.instructions += reading.bytes * 1.5;
    reading.scatter = 4;
  }
  if (!staged) {
    reading.instructions += strided->along_k ? 0.25 : 1;
    reading.scatter *= strided->along_k ? 2 : 4;
  }
  return reading;
}

/// Adds one operand's share, and returns the bytes of one of its elements.
double add_operand(const GemmKernel& kernel, Port port, Workload& work) {
  const Tactic& tactic = kernel.tactic;
  const bool is_a = port == Port::A;
  const bool staged = tactic.staged >= (is_a ? Staged::A : Staged::Both);
  const Reading reading = reading_of(operand_spec(kernel, port), kernel.unit.input, staged);
  const double size = size_of(kernel.unit.input);
  const double used = 1.0 * (is_a ? tactic.tile.m : tactic.tile.n) * tactic.tile.k / kernel.worker_size;
  const double loaded = staged ? used / (is_a ? tactic.workers.n : tactic.workers.m) : used;

  work.instructions += loaded * reading.instructions;
  work.near_bytes += loaded * reading.bytes * reading.scatter;
  work.registers += loaded * reading.bytes / 4 * (!staged && tactic.prefetch ? 2 : 1);
  if (staged) {
    // Invocations that read the same words of shared memory get them by one broadcast.
    const double distinct = tactic.route == Route::Matrix ? 1 : 0.5;
    work.instructions += loaded * size / 4 + used * size / 16;
    work.near_bytes += (loaded + used * distinct) * size;
  }
  return reading.bytes;
}

}  // namespace

Workload workload_of(const GemmKernel& kernel) {
  constexpr double kLoopInstructions = 8;
  constexpr double kSpareRegisters = 48;
  const Extent tile = kernel.tactic.tile;
  const double products = 1.0 * tile.volume() / kernel.worker_size;
  Workload work{.instructions = kLoopInstructions,
                .registers = kSpareRegisters + products / tile.k * size_of(kernel.unit.sum) / 4,
                .shared_bytes = 4.0 * loop_of(kernel.tactic).shared_words(kernel)};
  if (kernel.tactic.route == Route::Matrix) {
    work.products = products * size_of(kernel.unit.input) / 2;
  } else {
    work.instructions += products / per_word(kernel.unit.input);
  }
  work.a_bytes = add_operand(kernel, Port::A, work);
  work.b_bytes = add_operand(kernel, Port::B, work);
  return work;
}

}  // namespace anygemm
