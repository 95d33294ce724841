#pragma once

#include "check/case.h"

namespace check {

enum class Family { Float, WeightOnly, Integer };

/// A small product with any mix of sizes, types, layouts, batches and epilogue. If `route` is
/// the matrix route, the operands have types that one of the device's units takes.
Case random_case(uint64_t seed, Family family, ag_route route, const ag_device_info& device);

/// Whether the device can run any case on the route.
bool is_usable(ag_route route, const ag_device_info& device);
/// The same for one family: quantised weights need matrices with f32 sums.
bool is_usable(ag_route route, Family family, const ag_device_info& device);

}  // namespace check
