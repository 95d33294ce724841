#pragma once

#include "check/random_case.h"
#include "check/trial.h"

namespace check {

/// Runs `count` random cases on a route, from `first_seed` on, and returns their failures. Every
/// other case takes a random legal tactic in place of the planner's choice.
std::vector<std::string> sweep(const ag::Device& device, Family family, ag_route route,
                               uint64_t first_seed, uint64_t count);

std::vector<std::string> sweep_quantizing(const ag::Device& device, uint64_t first_seed,
                                          uint64_t count);

}  // namespace check
