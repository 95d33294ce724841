#include "kernels/probe.h"

#include "kernels/params.h"
#include "kernels/words.h"

namespace anygemm {

using namespace shader;

namespace {

/// A matrix whose elements hold their own row or column, which every type can count to.
Value coordinates(Type type, DType element, bool of_rows, u32 lanes) {
  const u32 per = per_word(element);
  const u32 words = type.rows * type.columns / per;
  const Array shared = Array::shared("coordinates", kU32, words);
  loop("word", lane_index(), words, lanes, [&](const Value& word) {
    Values values;
    for (u32 i = 0; i < per; ++i) {
      const Value index = word * per + i;
      values.push_back(
          cast(wide_type(element), of_rows ? index / type.columns : index % type.columns));
    }
    shared.store(word, pack_all(element, values)[0]);
  });
  barrier();
  return shared.load_matrix(type, 0, type.columns / per, Major::Row);
}

}  // namespace

Kernel generate(const ProbeKernel& kernel) {
  const u32 lanes = kernel.subgroup_size;
  return build(lanes, [&] {
    const Array report = Array::output("report", static_cast<u32>(Port::Out), kU32);
    for (u32 i = 0; i < kProbedUses.size(); ++i) {
      const Type type = matrix_type(kernel.unit, kProbedUses.at(i));
      const DType element = type.use == MatrixUse::Sum ? kernel.unit.sum : kernel.unit.input;
      const Value rows = coordinates(type, element, true, lanes);
      const Value columns = coordinates(type, element, false, lanes);
      const Value record = let("record", (lane_index() + i * lanes) * kProbeRecord);
      report.store(record, lane_length(rows));
      loop("element", 0, min(lane_length(rows), kProbeRecord - 1), 1, [&](const Value& e) {
        const auto read = [&](const Value& matrix) { return cast(kU32, cast(kF32, matrix[e])); };
        report.store(record + e + 1, read(rows) * kProbeRadix + read(columns));
      });
    }
  });
}

}  // namespace anygemm
