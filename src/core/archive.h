// Lists of byte strings, stored as one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/integers.h"

namespace anygemm {

/// FNV-1a. It tells damage and difference apart, and is no defence against an attacker.
u64 fingerprint(std::string_view bytes);

std::string archive(const std::vector<std::string>& items);

/// Throws unless `bytes` is exactly what archive() gave.
std::vector<std::string> unarchive(std::string_view bytes);

}  // namespace anygemm
