#include "kernels/result.h"

namespace anygemm {

using namespace shader;

namespace {

Array open_array(const ResultSpec& spec, Port port, Reach reach) {
  const u32 binding = static_cast<u32>(port);
  Type element = word_vector(ceil_div(spec.width(), per_word(spec.type)));
  if (port != Port::Out) return Array::input(name_of(port), binding, element, reach.by_address);
  if (reach.storage16 && size_of(spec.type) == 2 && spec.width() == 1) element = {Scalar::U16};
  return Array::output(name_of(port), binding, element, reach.by_address);
}

}  // namespace

ResultMatrix::ResultMatrix(const ResultSpec& spec, Port port, const Value& origin, Reach reach)
    : spec_(spec),
      port_(port),
      origin_(let("origin", origin)),
      array_(open_array(spec, port, reach)) {}

Value ResultMatrix::index(const Value& row, const Value& column) const {
  const Value line = origin_ + row * param(port_, Place::RowStride);
  if (width() > 1) return (line + column) / width();
  return line + column * param(port_, Place::ColumnStride);
}

Values ResultMatrix::load(const Value& row, const Value& column) const {
  if (width() == 1) return {load_element(array_, spec_.type, index(row, column))};
  return unpack_all(spec_.type, flatten({array_.load(index(row, column))}), width());
}

void ResultMatrix::store(const Value& row, const Value& column, const Values& values) const {
  const Values words = pack_all(spec_.type, values);
  const u32 per = per_word(spec_.type);
  if (width() > 1 || per == 1 || array_.element() != kU32) {
    array_.store(index(row, column), make(array_.element(), words));
    return;
  }
  // The rest of this word belongs to another invocation, or to the caller.
  const Value element = let("element", index(row, column));
  const Value shift = let("shift", element % per * (32 / per));
  array_.atomic_and(element / per, ((0xFFFFFFFF >> (32 - 32 / per)) << shift) ^ 0xFFFFFFFF);
  array_.atomic_or(element / per, words[0] << shift);
}

}  // namespace anygemm
