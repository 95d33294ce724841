// From a problem's exact strides and sizes to the few classes that kernels are built for.
#pragma once

#include "plan/staging.h"

namespace anygemm {

/// `operand` is [outer, k]. If `outer_varies`, the class holds for fewer rows too.
StridedSpec classify_operand(const SizedView& operand, bool outer_varies = false);

/// What a route would multiply with, if the device has anything suitable.
std::optional<MatrixUnit> choose_unit(const Problem& problem, const DeviceCaps& caps, Route route);

GemmKernel gemm_kernel(const Staging& staging, const DeviceCaps& caps, const MatrixUnit& unit,
                       const Tactic& tactic);
ReduceKernel reduce_kernel(const Staging& staging, const DeviceCaps& caps, DType sums);
RowsKernel rows_kernel(const Staging& staging, const DeviceCaps& caps);
SortKernel sort_kernel(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps);
KernelSpec pack_kernel(const SourceSpec& source, const DeviceCaps& caps);

/// How many invocations should share `steps` steps of work.
u32 team_size(u64 steps, u32 invocations);

}  // namespace anygemm
