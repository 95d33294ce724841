// From a problem's exact strides and sizes to the few classes that kernels are built for.
#pragma once

#include "kernels/spec.h"

namespace anygemm {

/// `operand` is [outer, k]. If `outer_varies`, the class holds for fewer rows too.
StridedSpec classify_operand(const SizedView& operand, bool outer_varies = false);

EpilogueSpec classify_epilogue(const Problem& problem, const DeviceCaps& caps);

/// What a route would multiply with, if the device has anything suitable.
std::optional<MatrixUnit> choose_unit(const Problem& problem, const DeviceCaps& caps, Route route);

GemmKernel gemm_kernel(const Problem& problem, const DeviceCaps& caps, const MatrixUnit& unit,
                       const Tactic& tactic);

}  // namespace anygemm
