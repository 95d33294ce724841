// Quantising must round as a CPU does, or codes would depend on the device.
#pragma once

#include "core/dtype.h"
#include "shader/value.h"

namespace anygemm {

/// a / b, correctly rounded. A GPU's own division may be 2.5 ulps out. It costs three integer
/// divisions, and evaluates its arguments several times.
shader::Value exact_quotient(const shader::Value& a, const shader::Value& b);

/// Rounds to the nearest integer, ties to even, adds the zero point, and saturates. Gives i32.
shader::Value to_code(const shader::Value& value, const shader::Value& zero_point, int lowest,
                      int highest);

/// The same for all that a type of bytes holds.
shader::Value to_byte(DType type, const shader::Value& value, const shader::Value& zero_point);

}  // namespace anygemm
