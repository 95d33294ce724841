#pragma once

#include <array>

#include "kernels/spec.h"
#include "shader/ir.h"

namespace anygemm {

// The probe's report is, for each use and then each lane, a record of kProbeRecord words: the
// number of elements that the lane holds, then each one's row * kProbeRadix + column.
inline constexpr std::array kProbedUses{shader::MatrixUse::A, shader::MatrixUse::B,
                                        shader::MatrixUse::Sum};
constexpr u32 kProbeRecord = 256;
constexpr u32 kProbeRadix = 256;

shader::Kernel generate(const ProbeKernel& kernel);

}  // namespace anygemm
