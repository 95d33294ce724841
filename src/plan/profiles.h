#pragma once

#include <string_view>

#include "core/caps.h"

namespace anygemm {

/// What is left of a device when it is held to a named profile's limits and features.
DeviceCaps lowered_to_profile(const DeviceCaps& caps, std::string_view profile);

}  // namespace anygemm
