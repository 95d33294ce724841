// From plans to dispatches, once a call's sizes and offsets are known.
#pragma once

#include "plan/dispatch.h"
#include "plan/planner.h"

namespace anygemm {

/// A call with `m` rows, counted as in the plan's own, canonical problem.
std::vector<Dispatch> lower(const Plan& plan, const DeviceCaps& caps, u64 m,
                            const ArgOffsets& offsets);

}  // namespace anygemm
