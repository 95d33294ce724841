#pragma once

#include "backends/backend.h"

namespace anygemm {

/// A device that exists only as its caps. Calls on it are planned and checked, and never run.
std::unique_ptr<Backend> paper_backend(const DeviceCaps& caps);

}  // namespace anygemm
