#pragma once

#include "backends/backend.h"
#include "backends/webgpu/native/context.h"

namespace anygemm::webgpu {

std::unique_ptr<Queue> open_queue(ContextPtr context);

}  // namespace anygemm::webgpu
