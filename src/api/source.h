// From a caller's description of weights to a checked one.
#pragma once

#include "api/handles.h"
#include "plan/packing.h"

namespace anygemm {

/// Reads only the scheme, the group size and the types.
SourceSpec to_source_spec(const ag_weights_desc& desc);
Shapes shapes_of(const SourceSpec& spec, u64 n, u64 k);
Source to_source(const ag_weights_desc& desc);

// In the order of kTensors.
inline constexpr std::array kTensorLayouts{&ag_weights_desc::values, &ag_weights_desc::scales,
                                           &ag_weights_desc::zero_points};
inline constexpr std::array kTensorSlices{&ag_weights_sources::values, &ag_weights_sources::scales,
                                          &ag_weights_sources::zero_points};

}  // namespace anygemm
