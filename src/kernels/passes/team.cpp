#include "kernels/passes/team.h"

namespace anygemm {

using namespace shader;

void Team::share(const Value& end, u32 step, const std::function<void(const Value&)>& body) const {
  loop("share", member() * step, end, size_ * step, body);
}

Values Team::reduce(const Values& values, Combine combine) const {
  constexpr u32 kRadix = 8;
  if (size_ == 1) return values;
  const Array shared = Array::shared("team", values[0].type(), values.size() * invocations_);
  const auto fold = [&](const Value& first, u32 count, u32 stride) {
    Values results;
    for (u32 i = 0; i < values.size(); ++i) {
      Value result = shared.load(first + i * invocations_);
      for (u32 j = 1; j < count; ++j) {
        result = combine(result, shared.load(first + (i * invocations_ + j * stride)));
      }
      results.push_back(let("combined", result));
    }
    return results;
  };
  const auto publish = [&](const Values& results) {
    for (u32 i = 0; i < results.size(); ++i) {
      shared.store(invocation_index() + i * invocations_, results[i]);
    }
  };

  publish(values);
  barrier();
  u32 left = size_;
  for (; left > kRadix; left /= kRadix) {
    when(member() < left / kRadix,
         [&] { publish(fold(invocation_index(), kRadix, left / kRadix)); });
    barrier();
  }
  return fold(index() * size_, left, 1);
}

}  // namespace anygemm
