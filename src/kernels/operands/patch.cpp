#include "kernels/operands/patch.h"

namespace anygemm {

using namespace shader;

Values Patch::across(u32 word) const {
  Values words;
  for (const Values& line : lines) words.push_back(line[word]);
  return words;
}

Patch Patch::converted(DType to) const {
  if (to == type) return *this;
  Patch result{to, along_k, length, {}};
  for (const Values& line : lines) {
    Values words = pack_all(to, unpack_all(type, line, length));
    for (Value& word : words) {
      // Naming an f32 as a float spares every use a bitcast.
      word = bitcast(kU32, let("converted", bitcast(to == DType::F32 ? kF32 : kU32, word)));
    }
    result.lines.push_back(std::move(words));
  }
  return result;
}

Patch Patch::with_lines_along_k() const {
  if (along_k) return *this;
  const u32 depth = lines.size();
  const u32 per = per_word(type);
  const u32 bits = 32 / per;
  Patch result{type, true, depth, std::vector<Values>(length, Values(ceil_div(depth, per), 0))};
  for (u32 outer = 0; outer < length; ++outer) {
    for (u32 k = 0; k < depth; ++k) {
      Value field = lines[k][outer / per] >> (outer % per * bits);
      if (per > 1) field = field & ((1U << bits) - 1);
      Value& word = result.lines[outer][k / per];
      word = word | (field << (k % per * bits));
    }
  }
  return result;
}

}  // namespace anygemm
