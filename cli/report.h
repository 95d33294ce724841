#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

namespace cli {

using Json = nlohmann::ordered_json;

/// Where a command's results go: lines for people as they come, and JSON at the end.
class Report {
 public:
  /// The path is empty for no JSON, or "-" for standard output, which moves the lines to standard
  /// error. One that cannot be written fails here, before the work and not after it.
  explicit Report(std::filesystem::path json_path);

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) const {
    write_line(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Says what is under way, until the next line replaces it. Only a terminal gets it.
  void progress(std::string_view text) const;

  void finish(const Json& results) const;

 private:
  void write_line(std::string_view text) const;
  void write_file(std::string_view text, std::ios::openmode mode) const;

  std::filesystem::path json_path_;
  mutable size_t progress_width_ = 0;
};

}  // namespace cli
