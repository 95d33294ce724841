#pragma once

#include "core/dtype.h"
#include "core/text.h"

namespace anygemm {

/// What a set of packed weights holds: `count` matrices W[n, k] of one type.
struct WeightFormat {
  DType type = DType::F16;
  u32 n = 0;
  u32 k = 0;
  u32 count = 1;

  auto operator<=>(const WeightFormat&) const = default;
};

inline std::string describe(const WeightFormat& format) {
  return concat(name_of(format.type), " [", format.count, ", ", format.n, ", ", format.k, "]");
}

}  // namespace anygemm
