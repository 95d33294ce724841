#pragma once

#include "core/problem.h"
#include "shader/value.h"

namespace anygemm {

/// Evaluates `x` several times, so pass a name.
shader::Value activate(Activation activation, const shader::Value& x);

}  // namespace anygemm
