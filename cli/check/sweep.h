#pragma once

#include "check/trial.h"

namespace check {

/// Runs `count` random cases on a route, from `first_seed` on, and returns their failures. Every
/// other case takes a random legal tactic in place of the planner's choice.
std::vector<std::string> sweep(const ag::Device& device, ag_route route, uint64_t first_seed,
                               uint64_t count);

}  // namespace check
