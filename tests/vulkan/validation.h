#pragma once

#include <string>

/// Whether standard output, where the validation layer reports, holds one of its errors.
inline bool has_complaint(const std::string& output) {
  return output.find("Validation Error") != std::string::npos;
}
