#pragma once

#include <span>

#include "core/caps.h"

namespace anygemm {

/// The words that a ProbeKernel writes.
u32 probe_report_words(u32 subgroup_size);

/// Gives a unit each lane map that a probe's report shows to have the form that LaneMap holds.
void adopt_lane_maps(MatrixUnit& unit, std::span<const u32> report, u32 subgroup_size);

}  // namespace anygemm
