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
  Patch result{type, true, depth, std::vector<Values>(length)};
  for (u32 outer = 0; outer < length; ++outer) {
    for (u32 first = 0; first < depth; first += per) {
      std::vector<Field> fields;
      for (u32 k = first; k < std::min(first + per, depth); ++k) {
        fields.push_back({lines[k], outer});
      }
      result.lines[outer].push_back(gather(type, fields));
    }
  }
  return result;
}

}  // namespace anygemm
