// The command line, and its help.
#pragma once

#include "suite.h"

namespace cli {

struct Arguments {
  std::string command;
  // Where these are empty, the environment decides.
  std::optional<ag_backend> backend;
  std::string profile;
  std::string route;
  std::optional<uint32_t> device;

  Row row;
  std::filesystem::path suite;
  std::filesystem::path json;
  std::string tactic;
  bool with_source = false;
  uint64_t cases = 0;
  uint64_t seed = 1;
  size_t candidates = 40;
};

class UsageError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// Gives nothing if the help or the version was asked for, and has been printed.
std::optional<Arguments> parse_arguments(int argc, char** argv);

}  // namespace cli
