// Families of devices, as data.
#pragma once

#include <string_view>

#include "core/caps.h"

namespace anygemm {

/// Each is named for its profile.
const std::vector<DeviceCaps>& profiles();

/// Throws if there is none of that name.
const DeviceCaps& profile_named(std::string_view name);

/// What is left of a device when it is held to a profile's limits and features. It keeps its own
/// kind, cores and subgroup size, and takes those of the profile's matrix shapes that it can run.
DeviceCaps lowered_to(const DeviceCaps& profile, DeviceCaps caps);

}  // namespace anygemm
