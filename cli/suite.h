// Benchmark rows, and the files that list them.
#pragma once

#include <filesystem>

#include "schemes.h"

namespace cli {

struct Row {
  std::string group = "-";
  std::string scheme = "f16";
  uint64_t m = 0;
  uint64_t n = 0;
  uint64_t k = 0;
  std::optional<double> peer_us;  ///< The best of the file's ggml_us and etvk_us.
};

/// Throws if a tensor is too large for the device, which saves making its data first.
check::Case case_of(const Row& row, const ag::Device& device);

/// Throws with the number of the line at fault.
std::vector<Row> read_suite(const std::filesystem::path& path);

}  // namespace cli
