// The subcommands. Each returns the process's exit status.
#pragma once

#include "suite.h"

namespace cli {

int info(const ag_device_options& options);
int explain(const ag::Device& device, const Row& row, const std::string& tactic, bool with_source);
/// With 0 cases, it takes as many as suit the device.
int verify(const ag::Device& device, uint64_t cases, uint64_t seed);
int bench(const ag::Device& device, const std::vector<Row>& rows, const std::string& tactic,
          const std::filesystem::path& json_path);

int tune(const ag::Device& device, const std::vector<Row>& rows, size_t candidates);

}  // namespace cli
