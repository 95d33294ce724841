// What a device keeps from one run to the next: compiled kernels, what calibration found, and
// tuned tactics.
#pragma once

#include <filesystem>

#include "api/device.h"

namespace anygemm {

std::string export_cache(const Device& device);

// What is damaged, or is another device's, driver's or version's, is ignored with a notice.
void import_cache(Device& device, std::string_view blob);
void load_cache(Device& device, const std::filesystem::path& directory);

/// Writes what is new, so that no reader ever sees part of a file.
void save_cache(Device& device, const std::filesystem::path& directory);

}  // namespace anygemm
