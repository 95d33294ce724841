// What any host of WebGPU must tell the library, and what it is told in return. Nothing here needs
// webgpu.h, so browsers share it with native code.
#pragma once

#include <span>

#include "plan/dispatch.h"
#include "shader/ir.h"

namespace anygemm::webgpu {

/// A device's limits and features, under WebGPU's own names.
struct Description {
  std::string name;
  std::string driver;
  DeviceKind kind = DeviceKind::Integrated;
  u32 cores = 0;  ///< 0 if unknown, as it usually is.
  u32 subgroup_max_size = 0;
  u32 max_compute_invocations_per_workgroup = 256;
  u32 max_compute_workgroup_size_x = 256;
  u32 max_compute_workgroup_storage_size = 16384;
  u32 max_compute_workgroups_per_dimension = 65535;
  u64 max_storage_buffer_binding_size = u64{128} << 20;
  u64 max_buffer_size = u64{256} << 20;
  u32 min_storage_buffer_offset_alignment = 256;
  bool shader_f16 = false;
  bool packed_dot = false;
  std::vector<MatrixUnit> subgroup_matrix_configs;
};

DeviceCaps caps_of(const Description& device);

/// How to bind the source that print_wgsl() gives for a kernel.
class Signature {
 public:
  /// Each dispatch has this much of one uniform buffer.
  static constexpr u32 kUniformBytes = kLargestAlignment;

  explicit Signature(const shader::Kernel& kernel)
      : buffers_(kernel.buffers), parameters_(kernel.parameters) {}

  /// The bindings below this are storage buffers, and this one is the uniform buffer.
  u32 storage_count() const { return buffers_.size(); }
  bool is_writable(u32 binding) const { return buffers_.at(binding).writable; }
  const Range& range(u32 binding, const Dispatch& dispatch) const {
    return dispatch.ranges.at(buffers_.at(binding).binding).value();
  }
  /// Appends a dispatch's part of the uniform buffer.
  void append_uniforms(const Dispatch& dispatch, std::vector<u32>& words) const;

 private:
  std::vector<shader::BufferDecl> buffers_;
  std::vector<shader::ParameterDecl> parameters_;
};

}  // namespace anygemm::webgpu
