#include "report.h"

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace cli {
namespace {

// A line that wrapped could not be written over.
constexpr size_t kMostProgressWidth = 79;

void write_through(std::FILE* stream, std::string_view text) {
  fmt::println(stream, "{}", text);
  if (std::fflush(stream) != 0) throw fmt::system_error(errno, "cannot write the results");
}

}  // namespace

Report::Report(std::filesystem::path json_path) : json_path_(std::move(json_path)) {
  if (!json_path_.empty() && json_path_ != "-") write_file("", std::ios::app);
}

void Report::progress(std::string_view text) const {
  if (isatty(fileno(stderr)) == 0) return;
  text = text.substr(0, kMostProgressWidth);
  fmt::print(stderr, "{:<{}}\r", text, std::exchange(progress_width_, text.size()));
}

void Report::finish(const Json& results) const {
  if (json_path_.empty()) return;
  const std::string text = results.dump(2, ' ', false, Json::error_handler_t::replace);
  if (json_path_ == "-") {
    write_through(stdout, text);
  } else {
    write_file(text + '\n', std::ios::trunc);
  }
}

void Report::write_line(std::string_view text) const {
  progress("");
  write_through(json_path_ == "-" ? stderr : stdout, text);
}

void Report::write_file(std::string_view text, std::ios::openmode mode) const {
  if (!(std::ofstream(json_path_, mode) << text << std::flush)) {
    throw fmt::system_error(errno, "cannot write {}", json_path_.string());
  }
}

}  // namespace cli
