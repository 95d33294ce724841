#include "plan/profiles.h"

#include "core/error.h"

namespace anygemm {

DeviceCaps lowered_to_profile(const DeviceCaps& caps, std::string_view profile) {
  require(profile == "vulkan-minimum" || profile == "webgpu-default", "unknown profile '", profile,
          "'; there is vulkan-minimum");
  return {.name = concat(caps.name, " as ", profile),
          .driver = caps.driver,
          .kind = caps.kind,
          .cores = caps.cores,
          .subgroup_size = caps.subgroup_size,
          .exclusive_writes = caps.exclusive_writes};
}

}  // namespace anygemm
