#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "check/random_case.h"
#include "commands.h"

namespace cli {
namespace {

constexpr std::array kKinds{"discrete GPU", "integrated GPU", "software"};

/// Facts, each of which is both a line and a field of the JSON.
class Facts {
 public:
  explicit Facts(const Report& report) : report_(report) {}

  void line(std::string_view label, std::string_view text) const {
    report_.line("{:<17}{}", label, text);
  }
  template <class Value>
  void add(const char* key, const char* label, const Value& value) {
    json[key] = value;
    line(label, fmt::to_string(value));
  }
  void add_flag(const char* key, const char* label, uint32_t flag) {
    json[key] = flag != 0;
    line(label, flag != 0 ? "yes" : "no");
  }
  void add_bytes(const char* key, const char* label, uint64_t bytes) {
    json[key] = bytes;
    line(label,
         bytes >> 20 > 0 ? fmt::format("{} MiB", bytes >> 20) : fmt::format("{} KiB", bytes >> 10));
  }
  void add_list(const char* key, const char* label, const std::vector<std::string>& names) {
    constexpr size_t kPerLine = 4;
    json[key] = names;
    for (size_t first = 0; first < names.size(); first += kPerLine) {
      const size_t end = std::min(first + kPerLine, names.size());
      line(first == 0 ? label : "",
           fmt::format("{}{}", fmt::join(std::span(names).subspan(first, end - first), ", "),
                       end < names.size() ? "," : ""));
    }
  }

  Json json;

 private:
  const Report& report_;
};

void add_matrix_units(Facts& facts, const ag_device_info& device) {
  Json& units = facts.json["matrix_units"] = Json::array();
  for (const ag_matrix_unit& unit : std::span(device.matrix_units, device.matrix_unit_count)) {
    const char* input = ag_type_name(unit.input);
    const char* sum = ag_type_name(unit.sum);
    units.push_back({{"m", unit.m},
                     {"n", unit.n},
                     {"k", unit.k},
                     {"input", input},
                     {"sum", sum},
                     {"direct", unit.direct != 0}});
    facts.line("matrix unit",
               fmt::format("{}x{}x{} {} -> {}, {}", unit.m, unit.n, unit.k, input, sum,
                           unit.direct != 0 ? "fed directly" : "fed through shared memory"));
  }
}

}  // namespace

void info(const ag::Device& device, const Report& report, const ag_device_options& options) {
  Facts facts(report);
  for (size_t index = 0; const ag_device_info& listed : ag::list_devices(options.backend)) {
    const bool chosen = index == options.index;
    report.line("{} {}  {} ({})", chosen ? '*' : ' ', index++, listed.name, kKinds.at(listed.kind));
    facts.json["devices"].push_back(
        {{"name", listed.name}, {"kind", kKinds.at(listed.kind)}, {"chosen", chosen}});
  }
  report.line("");

  const ag_device_info chosen = device.info();
  facts.add("backend", "backend", kBackends.at(options.backend));
  facts.add("device", "device", chosen.name);
  facts.add("driver", "driver", chosen.driver);
  facts.add("cores", "cores", chosen.cores);
  facts.add("subgroup_size", "subgroup size", chosen.subgroup_size);
  facts.add("max_invocations", "invocations", chosen.max_invocations);
  facts.add_bytes("max_shared_bytes", "shared memory", chosen.max_shared_bytes);
  facts.add_bytes("max_binding_bytes", "largest binding", chosen.max_binding_bytes);
  facts.add_bytes("max_buffer_bytes", "largest buffer", chosen.max_buffer_bytes);
  facts.add_flag("float16", "f16 arithmetic", chosen.float16);
  facts.add_flag("integer_dot", "int8 dot", chosen.integer_dot);
  add_matrix_units(facts, chosen);

  std::vector<std::string> routes;
  for (const ag_route route : {AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY}) {
    if (check::is_usable(route, chosen)) routes.emplace_back(ag_route_name(route));
  }
  facts.add_list("routes", "usable routes", routes);

  std::vector<std::string> profiles;
  while (const char* name = ag_profile_name(profiles.size())) profiles.emplace_back(name);
  report.line("");
  facts.add_list("profiles", "profiles", profiles);
  report.finish(facts.json);
}

}  // namespace cli
