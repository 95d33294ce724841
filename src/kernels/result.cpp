#include "kernels/result.h"

namespace anygemm {

using namespace shader;

namespace {

Type element_of(const ResultSpec& spec, Port port, Reach reach) {
  const bool lone_half = size_of(spec.type) == 2 && spec.width() == 1;
  if (port == Port::Out && reach.storage16 && lone_half) return {Scalar::U16};
  return word_vector(ceil_div(spec.width(), per_word(spec.type)));
}

}  // namespace

ResultMatrix::ResultMatrix(const ResultSpec& spec, Port port, const Value& origin, Reach reach)
    : spec_(spec),
      port_(port),
      origin_(let("origin", origin)),
      element_(element_of(spec, port, reach)),
      memory_(name_of(port), port, element_, {spec.image, spec.type, reach.by_address}) {}

ResultMatrix ResultMatrix::in_slot(const Value& slot) const {
  ResultMatrix other = *this;
  other.origin_ = origin_ + slot * param(port_, Place::InnerBatchStride);
  return other;
}

Value ResultMatrix::index(const Value& row, const Value& column) const {
  const Value line = origin_ + row * param(port_, Place::RowStride);
  if (width() > 1) return (line + column) / width();
  return line + column * param(port_, Place::ColumnStride);
}

Values ResultMatrix::load(const Value& row, const Value& column) const {
  if (width() == 1) return {load_element(memory_, spec_.type, index(row, column))};
  return unpack_all(spec_.type, flatten({memory_.load(index(row, column))}), width());
}

void ResultMatrix::store(const Value& row, const Value& column, const Values& values) const {
  const Values words = pack_all(spec_.type, values);
  const u32 per = per_word(spec_.type);
  if (width() > 1 || per == 1 || element_ != kU32) {
    memory_.store(index(row, column), make(element_, words));
    return;
  }
  // The rest of this word belongs to another invocation, or to the caller.
  const Value element = let("element", index(row, column));
  const Value shift = let("shift", element % per * (32 / per));
  memory_.array().atomic_and(element / per,
                             ((0xFFFFFFFF >> (32 - 32 / per)) << shift) ^ 0xFFFFFFFF);
  memory_.array().atomic_or(element / per, words[0] << shift);
}

}  // namespace anygemm
