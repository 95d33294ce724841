#include "kernels/params.h"

#include "core/text.h"
#include "shader/builder.h"

namespace anygemm {

using namespace shader;

const char* name_of(Port port) {
  constexpr std::array kNames{"a", "b", "c", "result", "residual", "ids"};
  return kNames.at(static_cast<u32>(port));
}

Value param(Param param) {
  static const std::array<ParameterDecl, id_of(Param::FirstPlace)> declarations{{
      {"m", kU32},
      {"n", kU32},
      {"k", kU32},
      {"alpha", kF32},
      {"beta", kF32},
      {"first_group", kU32},
      {"inner_batches", kU32},
      {"splits", kU32},
      {"split_depth", kU32},
      {"split_stride", kU32},
      {"a_zero", kI32},
      {"b_zero", kI32},
      {"out_zero", kI32},
      {"inverse_scale", kF32},
      {"group_size", kU32},
      {"first_expert", kU32},
  }};
  const ParameterDecl& declaration = declarations.at(id_of(param));
  return parameter(id_of(param), declaration.name, declaration.type);
}

Value param(Port port, Place place) {
  constexpr std::array kNames{"_offset", "_row_stride", "_column_stride", "_outer_batch_stride",
                              "_inner_batch_stride"};
  return parameter(id_of(port, place), concat(name_of(port), kNames.at(static_cast<u32>(place))),
                   kU32);
}

}  // namespace anygemm
