// The products that bench and explain know by name.
#pragma once

#include "check/case.h"

namespace cli {

/// Not a product: it times q4gsw_requant on [N, K].
constexpr const char* kRequant = "q4_requant";

/// Throws if the scheme is unknown, or cannot have these sizes.
check::Case case_of(const std::string& scheme, uint64_t m, uint64_t n, uint64_t k);

/// The names of schemes and of additions, for the help.
std::string describe_schemes();

}  // namespace cli
