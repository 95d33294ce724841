#include "plan/workload.h"

#include "kernels/loops/loops.h"
#include "kernels/operands/operand.h"

namespace anygemm {
namespace {

/// What it takes to bring one element from memory into a register, in the type that is multiplied.
struct Reading {
  double bytes = 0;
  double fetched = 0;  ///< Bytes of registers, where loads that share a value each get a copy.
  double instructions = 0;
  double scatter = 1;  ///< Cache accesses over the fewest possible.
};

Reading reading_of(DType type, DType input) {
  const double bytes = size_of(type);
  return {bytes, bytes, bytes / 16 * 2 + (type == input ? 0 : 1)};
}

Reading reading_of(const StridedSpec& spec, DType input, bool staged) {
  Reading reading = reading_of(spec.type, input);
  if (!spec.aligned) {
    reading.instructions += reading.bytes * 1.5;
    reading.fetched *= 1.25;
    reading.scatter = 4;
  }
  if (!staged) {
    reading.instructions += spec.along_k ? 0.25 : 4;
    reading.scatter *= spec.along_k ? 1.4 : 4;
  }
  return reading;
}

Reading reading_of(const PackedSpec& spec, DType input, u32 decoded_depth) {
  if (!spec.format.quantization) return reading_of(spec.format.type, input);
  const Quantization& codes = *spec.format.quantization;
  const bool plain_bytes = input == DType::I8 && codes.bits == 8;
  const double decoding = plain_bytes           ? 0
                          : input == DType::I8  ? 0.4
                          : input == DType::F16 ? (codes.bits == 8 ? 1.9 : 1.3)
                                                : 4.5;
  Reading reading{codes.bits / 8.0, codes.bits / 8.0, codes.bits / 64.0 + decoding};
  if (codes.fp4 || codes.bits % 4 != 0) reading.instructions += 1.5;
  for (const std::optional<Table>& table : codes.tables) {
    if (!table) continue;
    reading.bytes += 1.0 * size_of(table->type) / table->group;
    const double sharers = std::min(table->group, decoded_depth);
    reading.fetched += size_of(table->type) / sharers;
    reading.instructions += 5 / sharers;
  }
  return reading;
}

/// Adds one operand's share, and returns the bytes of one of its elements.
double add_operand(const GemmKernel& kernel, const Habits& habits, Port port, Workload& work) {
  const Tactic& tactic = kernel.tactic;
  const bool is_a = port == Port::A;
  const bool staged = tactic.staged >= (is_a ? Staged::A : Staged::Both);
  const OperandSpec spec = operand_spec(kernel, port);
  const auto* packed = std::get_if<PackedSpec>(&spec);
  const Reading reading = packed != nullptr
                              ? reading_of(*packed, kernel.unit.input, habits.decoded_depth)
                              : reading_of(std::get<StridedSpec>(spec), kernel.unit.input, staged);
  const double size = size_of(kernel.unit.input);
  const double used =
      1.0 * (is_a ? tactic.tile.m : tactic.tile.n) * tactic.tile.k / kernel.worker_size;
  double loaded = staged ? used / (is_a ? tactic.workers.n : tactic.workers.m) : used;
  double distinct = 1;
  if (is_a) {
    distinct = 1.0 * kernel.live_rows() / tactic.group_tile().m;
    if (tactic.route == Route::Matrix) loaded *= std::max(distinct, staged ? 0.25 : 0.5);
  }

  work.instructions += loaded * reading.instructions;
  // Compilers take a word apart and put it together again to set a matrix's bytes.
  if (tactic.route == Route::Matrix && !staged && size == 1) work.instructions += loaded * 1.5;
  work.near_bytes += loaded * reading.fetched * (distinct < 0.5 ? 1 : reading.scatter);
  // Loads that are not a step ahead are issued a few at a time.
  const double copies = staged ? 1 : tactic.prefetch != Prefetch::None ? 2 : 0.6;
  work.registers += loaded * reading.fetched / 4 * copies;
  if (staged) {
    // Invocations that read the same words of shared memory get them by one broadcast.
    work.instructions += loaded * size / 4 + used * size / 16;
    work.near_bytes += (loaded + used * (tactic.route == Route::Matrix ? 0.7 : 0.5)) * size;
  } else if (tactic.prefetch != Prefetch::None) {
    work.instructions += loaded * reading.fetched / 4;
  }
  // Memory is read in bursts, of which a narrow tile of a transposed operand uses only a part.
  constexpr double kBurstBytes = 64;
  const Extent group = tactic.group_tile();
  if (grain_of(spec).along_k) return reading.bytes;
  return std::max(reading.bytes, kBurstBytes / (is_a ? group.m : group.n));
}

}  // namespace

Workload workload_of(const GemmKernel& kernel) {
  constexpr double kLoopInstructions = 12;
  constexpr std::array kSpareRegisters{8.0, 28.0, 48.0};  // By staging.
  const Tactic& tactic = kernel.tactic;
  const bool matrix = tactic.route == Route::Matrix;
  const Habits habits = loop_of(tactic).habits(kernel);
  const double sums =
      (kernel.unit.transposed ? 0.5 : 1.0) * tactic.tile.m * tactic.tile.n / kernel.worker_size;
  const double products = sums * tactic.tile.k;
  Workload work{.instructions = kLoopInstructions,
                .registers = kSpareRegisters.at(static_cast<size_t>(tactic.staged)) +
                             sums * (matrix ? size_of(kernel.unit.sum) / 4.0 : 1),
                .shared_bytes = 4.0 * habits.shared_words,
                .drains = habits.drains};
  if (matrix) {
    work.registers += tactic.tile.n / 4.0;  // For the matrices of B.
    // Unless the unit is transposed, a direct A's matrices mix the words of several loads.
    if (tactic.staged == Staged::None && !kernel.unit.transposed) work.registers += 8;
    work.products = products * size_of(kernel.unit.input) / 2;
  } else {
    const bool packed = kernel.unit.input != DType::I8 || kernel.integer_dot;
    work.instructions += packed ? products / per_word(kernel.unit.input) : products;
  }
  if (kernel.scale_group() > 0) {
    // With B staged, a lane finds its scales among four at run time.
    const double each_sum = matrix && tactic.staged == Staged::Both ? 6 : 2.5;
    work.instructions += each_sum * products / habits.scaled_depth;
    if (kernel.epilogue.dequantize.group_zero) work.products *= 2;
    // Compilers start many of a step's groups before they finish any.
    work.registers += matrix ? 0.6 * sums * tactic.tile.k / habits.scaled_depth : sums;
  }
  work.a_bytes = add_operand(kernel, habits, Port::A, work);
  work.b_bytes = add_operand(kernel, habits, Port::B, work);
  return work;
}

}  // namespace anygemm
