#pragma once

#include "api/known_answer.h"

namespace anygemm {

/// Reads each matrix unit's lane maps into the device's caps, and keeps only the maps, units and
/// routes that give a known product exactly. It runs only what the device has no finding for.
void calibrate(Device& device, Queue& queue);

/// All that calibrate() runs on a device without access to matrices' elements. A host that cannot
/// wait for the GPU runs these itself, and records their findings first.
std::vector<Check> basic_checks(const DeviceCaps& caps);

}  // namespace anygemm
