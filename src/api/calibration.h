#pragma once

#include "api/device.h"

namespace anygemm {

/// Reads each matrix unit's lane maps into the device's caps, and keeps only the maps and units
/// that then give a known product exactly.
void calibrate(Device& device, Queue& queue);

}  // namespace anygemm
