#pragma once

#include "api/handles.h"

namespace anygemm {

std::string explain(const ag_plan& plan, bool with_source);

}  // namespace anygemm
