// The subcommands. Each throws if it failed, once it has reported all that it could.
#pragma once

#include <array>

#include "report.h"
#include "suite.h"

namespace cli {

/// In the order of ag_backend.
constexpr std::array kBackends{"vulkan", "webgpu"};

void info(const ag::Device& device, const Report& report, const ag_device_options& options);
void explain(const ag::Device& device, const Row& row, const std::string& tactic, bool with_source);
/// With 0 cases, it takes as many as suit the device. With AG_ROUTE_AUTO, it checks every route.
void verify(const ag::Device& device, const Report& report, ag_route only, uint64_t cases,
            uint64_t seed);
void bench(const ag::Device& device, const Report& report, const std::vector<Row>& rows,
           const std::string& tactic);
void tune(const ag::Device& device, const Report& report, const std::vector<Row>& rows,
          size_t candidates);

}  // namespace cli
