#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "check/random_case.h"
#include "commands.h"

namespace cli {

int info(const ag_device_options& options) {
  constexpr std::array kKinds{"discrete GPU", "integrated GPU", "software"};
  const std::vector<ag_device_info> devices = ag::list_devices(options.backend);
  for (size_t i = 0; i < devices.size(); ++i) {
    fmt::println("{} {}  {} ({})", i == options.index ? '*' : ' ', i, devices[i].name,
                 kKinds.at(devices[i].kind));
  }

  const ag_device_info device = ag::Device(options).info();
  const auto line = [](const char* label, const auto& value) {
    fmt::println("{:<16}{}", label, value);
  };
  fmt::println("");
  line("device", device.name);
  line("driver", device.driver);
  line("cores", device.cores);
  line("subgroup size", device.subgroup_size);
  line("invocations", device.max_invocations);
  line("shared memory", fmt::format("{} KiB", device.max_shared_bytes >> 10));
  line("largest binding", fmt::format("{} MiB", device.max_binding_bytes >> 20));
  line("f16 arithmetic", device.float16 != 0 ? "yes" : "no");
  line("int8 dot", device.integer_dot != 0 ? "yes" : "no");
  for (const ag_matrix_unit& unit : std::span(device.matrix_units, device.matrix_unit_count)) {
    line("matrix unit",
         fmt::format("{}x{}x{} {} -> {}, {}", unit.m, unit.n, unit.k, ag_type_name(unit.input),
                     ag_type_name(unit.sum),
                     unit.direct != 0 ? "fed directly" : "fed through shared memory"));
  }
  std::vector<const char*> routes;
  for (const ag_route route : {AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY}) {
    if (check::is_usable(route, device)) routes.push_back(ag_route_name(route));
  }
  line("usable routes", fmt::format("{}", fmt::join(routes, ", ")));
  return 0;
}

}  // namespace cli
