#include "backends/webgpu/description.h"

#include <algorithm>

namespace anygemm::webgpu {

DeviceCaps caps_of(const Description& device) {
  // Work that is cut for more cores than there are loses little; the reverse leaves cores idle.
  const u32 likely_cores = device.kind == DeviceKind::Discrete ? 128 : 8;
  DeviceCaps caps{
      .name = device.name,
      .driver = device.driver,
      .kind = device.kind,
      .cores = device.cores > 0 ? device.cores : likely_cores,
      .subgroup_size = device.subgroup_max_size > 0 ? device.subgroup_max_size : 32,
      .max_invocations = std::min(device.max_compute_invocations_per_workgroup,
                                  device.max_compute_workgroup_size_x),
      .max_shared_bytes = device.max_compute_workgroup_storage_size,
      .max_workgroups = device.max_compute_workgroups_per_dimension,
      .max_bindings = 8,
      // WebGPU computes on the graphics queue, where NVIDIA keeps the rest as cache.
      .resident_shared_bytes = 56 << 10,
      .max_binding_bytes = std::min<u64>(device.max_storage_buffer_binding_size, 0xFFFFFFFF),
      .max_buffer_bytes = device.max_buffer_size,
      .max_image_side = 0,
      .binding_alignment = device.min_storage_buffer_offset_alignment,
      .float16 = device.shader_f16,
      .storage16 = device.shader_f16,
      .integer_dot = device.packed_dot,
      .matrix_elements = false,
      .exclusive_writes = true,
      .matrices_last = device.kind == DeviceKind::Integrated,
      .matrix_units = preferred_units(device.subgroup_matrix_configs)};
  std::erase_if(caps.matrix_units, [&](const MatrixUnit& unit) {
    return unit.input == DType::BF16 || (unit.input == DType::F16 && !device.shader_f16);
  });
  return caps;
}

void Signature::append_uniforms(const Dispatch& dispatch, std::vector<u32>& words) const {
  static_assert(sizeof(Params) <= kUniformBytes);
  const size_t end = words.size() + kUniformBytes / sizeof(u32);
  for (const shader::ParameterDecl& parameter : parameters_) {
    words.push_back(dispatch.params.at(parameter.id));
  }
  words.resize(end);
}

}  // namespace anygemm::webgpu
