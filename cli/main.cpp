#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "commands.h"

namespace {

constexpr const char* kExamples = R"(Examples:
  anygemm info
  anygemm verify
  anygemm bench 512 4096 4096 --scheme f16
  anygemm bench --suite bench/suite.tsv --json times.json
  anygemm tune 512 4096 4096 --scheme q4
  anygemm explain 1 4096 4096 --route skinny --source)";

struct Settings {
  uint32_t device = 0;
  std::string profile;
  std::string route;
  cli::Row row;
  std::string tactic;
  bool with_source = false;
  uint64_t cases = 0;
  uint64_t seed = 1;
  size_t candidates = 40;
  std::filesystem::path suite;
  std::filesystem::path json;
};

/// Returns the option for M, which needs the other sizes.
CLI::Option* add_problem(CLI::App& command, Settings& settings) {
  const auto size = [&](const char* name, uint64_t& value, const char* meaning) {
    return command.add_option(name, value, meaning)->check(CLI::Range(1, INT32_MAX));
  };
  CLI::Option* m = size("M", settings.row.m, "Rows of x");
  m->needs(size("N", settings.row.n, "Rows of W"));
  m->needs(size("K", settings.row.k, "Columns of both"));
  command
      .add_option("--scheme", settings.row.scheme,
                  "Such as f16, q4, q4_k or q4+gated; a wrong one lists them")
      ->capture_default_str();
  command.add_option("--route", settings.route, "Force matrix, tiled or skinny");
  return m;
}

void add_rows(CLI::App& command, Settings& settings) {
  CLI::Option* sizes = add_problem(command, settings);
  command.add_option("--suite", settings.suite, "A tab-separated file: group, scheme, M, N, K")
      ->check(CLI::ExistingFile)
      ->excludes(sizes, "--scheme");
}

void add_tactic(CLI::App& command, Settings& settings) {
  command.add_option("--tactic", settings.tactic, "Force a tactic, as explain names them");
}

std::vector<cli::Row> rows_of(const Settings& settings) {
  if (!settings.suite.empty()) return cli::read_suite(settings.suite);
  if (settings.row.m == 0) throw std::runtime_error("give M N K, or --suite");
  return {settings.row};
}

/// Trouble with the cache is worth a notice, and no more.
int on_device(const ag_device_options& options,
              const std::function<int(const ag::Device&)>& command) {
  const ag::Device device(options);
  if (!device.notice().empty()) fmt::println(stderr, "anygemm: {}", device.notice());
  const int status = command(device);
  if (ag_device_save_cache(device.get()) != AG_OK) {
    fmt::println(stderr, "anygemm: {}", ag_last_error());
  }
  return status;
}

int run(int argc, char** argv) {
  Settings settings;
  CLI::App app("Matrix multiplication for any GPU.", "anygemm");
  app.require_subcommand(1)->fallthrough()->footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", ag_version());
  app.add_option("--device", settings.device, "The device's number, as info lists them");

  app.add_option("--profile", settings.profile,
                 "Hold the device to a family's limits; explain then needs no GPU");
  const CLI::App* info =
      app.add_subcommand("info", "List devices, limits, matrix shapes and routes");

  CLI::App* explain = app.add_subcommand("explain", "Show the plan for x W^T, and why others lost");
  add_problem(*explain, settings)->required();
  add_tactic(*explain, settings);
  explain->add_flag("--source", settings.with_source, "Print the generated kernels too");

  CLI::App* verify = app.add_subcommand("verify", "Check every usable route on random problems");
  verify
      ->add_option("--cases", settings.cases,
                   "Problems of each kind on each route (66, or 11 on a software device)")
      ->check(CLI::Range(1, 1'000'000));
  verify->add_option("--seed", settings.seed, "The first problem's seed")->capture_default_str();

  CLI::App* bench = app.add_subcommand("bench", "Check and time x W^T by GPU timestamps");
  add_rows(*bench, settings);
  add_tactic(*bench, settings);
  bench->add_option("--json", settings.json, "Write the results to this file");

  CLI::App* tune = app.add_subcommand("tune", "Search, check and store the fastest plans");
  add_rows(*tune, settings);
  tune->add_option("--candidates", settings.candidates, "How many to try, best predicted first")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  ag_device_options options = ag::options_from_environment();
  options.index = settings.device;
  if (!settings.route.empty()) {
    ag::check(ag_route_from_name(settings.route.c_str(), &options.route));
  }

  // Its random kernels would only bloat the cache.
  if (*verify) options.cache_directory = nullptr;

  if (!settings.profile.empty()) options.profile = settings.profile.c_str();
  if (*info) return cli::info(options);
  if (*explain && options.profile != nullptr) {
    return cli::explain(ag::Device::on_paper(options), settings.row, settings.tactic,
                        settings.with_source);
  }
  if (*tune && options.cache_directory == nullptr) {
    throw std::runtime_error(
        "there is nowhere to store the winners: set ANYGEMM_CACHE to a directory");
  }
  const std::vector<cli::Row> rows = *verify ? std::vector<cli::Row>{} : rows_of(settings);
  return on_device(options, [&](const ag::Device& device) {
    if (*verify) return cli::verify(device, settings.cases, settings.seed);
    if (*explain) return cli::explain(device, rows[0], settings.tactic, settings.with_source);
    if (*tune) return cli::tune(device, rows, settings.candidates);
    return cli::bench(device, rows, settings.tactic, settings.json);
  });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "anygemm: %s\n", error.what());
    return 1;
  }
}
