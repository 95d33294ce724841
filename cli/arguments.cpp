#include "arguments.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "commands.h"
#include "whole_number.h"

namespace cli {
namespace {

constexpr const char* kMoreHelp = R"(Each command has its own --help.

Environment:
  ANYGEMM_BACKEND, _DEVICE, _PROFILE and _ROUTE stand in for those options.
  ANYGEMM_CACHE is the directory for kernels and tuned tactics, or "off".)";

void add_examples(CLI::App& command, std::initializer_list<const char*> examples) {
  command.footer(fmt::format("Examples:\n  anygemm {}",
                             fmt::join(examples.begin(), examples.end(), "\n  anygemm ")));
}

/// CLI11 alone would read 0100 as octal.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& name, Number& value, uint64_t least,
                        uint64_t most, const char* meaning) {
  const auto read = [=, &value](const std::string& text) {
    try {
      value = whole_number(text, least, most);
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(fmt::format("{} is {}", name, error.what()));
    }
  };
  return command.add_option_function<std::string>(name, read, meaning)
      ->type_name(name.starts_with("--") ? "N" : "");
}

void add_device(CLI::App& command, Arguments& arguments) {
  const auto read_backend = [&](const std::string& name) {
    const auto* found = std::ranges::find(kBackends, name);
    if (found == kBackends.end()) {
      throw CLI::ValidationError(
          fmt::format("unknown backend '{}'; there are {}", name, fmt::join(kBackends, ", ")));
    }
    arguments.backend = found - kBackends.begin();
  };
  for (CLI::Option* option :
       {command
            .add_option_function<std::string>("--backend", read_backend,
                                              "vulkan (the default) or webgpu")
            ->type_name("NAME"),
        add_number(command, "--device", arguments.device, 0, UINT32_MAX,
                   "The device's number, as info lists them"),
        command
            .add_option("--profile", arguments.profile,
                        "Hold the device to a family's limits, as info lists them")
            ->type_name("NAME")}) {
    option->group("DEVICE");
  }
}

void add_route(CLI::App& command, Arguments& arguments) {
  command.add_option("--route", arguments.route, "Use only matrix, tiled or skinny")
      ->type_name("NAME");
}

void add_tactic(CLI::App& command, Arguments& arguments) {
  command.add_option("--tactic", arguments.tactic, "Force a tactic, as explain names them")
      ->type_name("NAME");
}

void add_json(CLI::App& command, Arguments& arguments) {
  command.add_option("--json", arguments.json, "Write JSON too; - is standard output")
      ->type_name("FILE")
      ->check([](const std::string& path) {
        return path.empty() || path.starts_with("--") ? "give a file, or - for standard output"
                                                      : "";
      });
}

void add_problem(CLI::App& command, Arguments& arguments) {
  add_number(command, "M", arguments.row.m, 1, kLargestSize, "Rows of x");
  add_number(command, "N", arguments.row.n, 1, kLargestSize, "Rows of W");
  add_number(command, "K", arguments.row.k, 1, kLargestSize, "Columns of both");
  command
      .add_option("--scheme", arguments.row.scheme, "The types, as listed below; f16 by default")
      ->type_name("NAME");
  add_route(command, arguments);
  command.footer(fmt::format("{}\n\n{}", describe_schemes(), command.get_footer()));
}

void add_rows(CLI::App& command, Arguments& arguments) {
  add_problem(command, arguments);
  command.add_option("--suite", arguments.suite, "A table of group, scheme, M, N and K")
      ->type_name("FILE");
  add_json(command, arguments);
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, const char* purpose,
                       std::initializer_list<const char*> examples) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, purpose)->group("COMMANDS");
    add_examples(command, examples);
    return command;
  };

  add_json(add("info", "List devices, limits, routes and profiles",
               {"info", "info --backend webgpu --device 1", "info --json -"}),
           arguments);

  CLI::App& explain =
      add("explain", "Show the plan for x W^T, and why others lost",
          {"explain 512 4096 4096 --scheme q4+gated", "explain 1 4096 4096 --route skinny --source",
           "explain 512 4096 4096 --profile vulkan-minimum   # needs no GPU"});
  add_problem(explain, arguments);
  add_tactic(explain, arguments);
  explain.add_flag("--source", arguments.with_source, "Print the generated kernels too");

  CLI::App& verify =
      add("verify", "Check every usable route on random products",
          {"verify", "verify --route tiled --cases 200 --seed 7", "verify --json report.json"});
  add_number(verify, "--cases", arguments.cases, 1, 1'000'000,
             "Of each kind on each route; 66 by default, or 11 on a software device");
  add_number(verify, "--seed", arguments.seed, 0, INT64_MAX, "Of the first case; 1 by default");
  add_route(verify, arguments);
  add_json(verify, arguments);

  CLI::App& bench = add("bench", "Check x W^T, and time it on the GPU",
                        {"bench 512 4096 4096", "bench 1 4096 4096 --scheme q4_k --json -",
                         "bench --suite shapes.tsv --json times.json"});
  add_rows(bench, arguments);
  add_tactic(bench, arguments);

  CLI::App& tune =
      add("tune", "Find the fastest tactics, and store them",
          {"tune 512 4096 4096 --scheme q4", "tune --suite shapes.tsv --candidates 10"});
  add_rows(tune, arguments);
  add_number(tune, "--candidates", arguments.candidates, 1, 1'000'000,
             "How many to try, best predicted first; 40 by default");
}

/// CLI11's own words for these mistakes do not say what to do.
void check_choices(const CLI::App& app, const CLI::App& command, const Arguments& arguments) {
  if (const std::vector<std::string> extras = app.remaining(true); !extras.empty()) {
    if (extras[0] == "help") throw CLI::CallForHelp();
    const bool is_command = &command == &app && !extras[0].starts_with('-');
    throw CLI::ValidationError(
        fmt::format("{} '{}'", is_command ? "unknown command" : "unexpected argument", extras[0]));
  }
  if (&command == &app) throw CLI::ValidationError("give a command, such as info, verify or bench");
  if (command.get_option_no_throw("M") == nullptr) return;
  if (!arguments.suite.empty()) {
    if (command.count("M") + command.count("--scheme") == 0) return;
    throw CLI::ValidationError("--suite has its own sizes and schemes, so give no others");
  }
  if (command.count("K") == 0) {
    throw CLI::ValidationError(fmt::format(
        "give three sizes, M N K{}", command.get_option_no_throw("--suite") ? ", or --suite" : ""));
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Matrix multiplication for any GPU.", "anygemm");
  app.require_subcommand(0, 1)->allow_extras()->usage("Usage: anygemm COMMAND [OPTIONS]");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->column_width(24);
  app.get_formatter()->right_column_width(56);
  app.set_version_flag("--version", ag_version());
  add_commands(app, arguments);
  for (CLI::App* command : app.get_subcommands({})) {
    command->usage(fmt::format("Usage: anygemm {}{} [OPTIONS]", command->get_name(),
                               command->get_option_no_throw("M") ? " M N K" : ""));
    add_device(*command, arguments);
  }
  add_device(app, arguments);
  add_examples(app, {"info", "verify", "bench 512 4096 4096 --scheme f16",
                     "tune 512 4096 4096 --scheme q4", "explain 1 4096 4096 --source"});
  app.footer(fmt::format("{}\n\n{}", app.get_footer(), kMoreHelp));

  const auto chosen = [&]() -> const CLI::App& {
    return app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  };
  try {
    app.parse(argc, argv);
    check_choices(app, chosen(), arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}\nTry 'anygemm {}--help'.", error.what(),
                                 &chosen() == &app ? "" : chosen().get_name() + " "));
  }
  arguments.command = chosen().get_name();
  arguments.row.scheme = CLI::detail::to_lower(arguments.row.scheme);
  return arguments;
}

}  // namespace cli
