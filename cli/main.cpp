#include <functional>

#include "arguments.h"
#include "commands.h"

namespace cli {
namespace {

/// It points into `arguments`.
ag_device_options options_of(const Arguments& arguments) {
  ag_device_options options = ag::options_from_environment();
  options.backend = arguments.backend.value_or(options.backend);
  options.index = arguments.device.value_or(options.index);
  if (!arguments.profile.empty()) options.profile = arguments.profile.c_str();
  if (!arguments.route.empty()) {
    ag::check(ag_route_from_name(arguments.route.c_str(), &options.route));
  }
  // Its random kernels would only bloat the cache, and it should calibrate afresh.
  if (arguments.command == "verify") options.cache_directory = nullptr;
  if (arguments.command == "tune" && options.cache_directory == nullptr) {
    throw std::runtime_error(
        "there is nowhere to store the winners: set ANYGEMM_CACHE to a directory");
  }
  return options;
}

std::vector<Row> rows_of(const Arguments& arguments) {
  if (!arguments.suite.empty()) return read_suite(arguments.suite);
  const Row& row = arguments.row;
  if (row.m == 0) return {};
  case_of(row.scheme, row.m, row.n, row.k);  // A wrong scheme should not wait for a device.
  return {row};
}

void complain(std::string_view message) { fmt::println(stderr, "anygemm: {}", message); }

/// Prints the device's notice before the work, and after it whatever planning has added. Work that
/// fails has compiled kernels too, so they are saved either way.
void supervise(const ag::Device& device, const std::function<void()>& work) {
  const std::string known = device.notice();
  if (!known.empty()) complain(known);
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  std::fflush(stdout);
  if (const std::string notice = device.notice(); notice != known) {
    complain(notice.substr(known.size()));
  }
  // Trouble with the cache is worth a notice, and no more.
  if (ag_device_save_cache(device.get()) != AG_OK) complain(ag_last_error());
  if (failure) std::rethrow_exception(failure);
}

void run(const Arguments& arguments) {
  const std::string& command = arguments.command;
  const ag_device_options options = options_of(arguments);
  const std::vector<Row> rows = rows_of(arguments);
  const bool on_paper = command == "explain" && options.profile != nullptr;
  const ag::Device device = on_paper ? ag::Device::on_paper(options) : ag::Device(options);
  const Report report(arguments.json);
  supervise(device, [&] {
    if (command == "info") info(device, report, options);
    if (command == "explain") explain(device, rows[0], arguments.tactic, arguments.with_source);
    if (command == "verify") verify(device, report, options.route, arguments.cases, arguments.seed);
    if (command == "bench") bench(device, report, rows, arguments.tactic);
    if (command == "tune") tune(device, report, rows, arguments.candidates);
  });
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  try {
    if (const auto arguments = cli::parse_arguments(argc, argv)) cli::run(*arguments);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "anygemm: %s\n", error.what());
    return dynamic_cast<const cli::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
