// The objects of src/types.ts as the C ABI's structs. What they leave out gets its default.
#pragma once

#include <list>

#include "api/handles.h"
#include "values.h"

namespace anygemm::js {

/// Turns the status of a C call back into an exception.
void check(ag_status status);

ag_type to_type(const Field& name);
ag_route to_route(const Field& name);

/// A product, and the text that it points to.
class Gemm {
 public:
  explicit Gemm(const Field& object);
  Gemm(const Gemm&) = delete;

  const ag_gemm* get() const { return &gemm_; }

 private:
  ag_gemm gemm_;
  std::string tactic_;
};

struct WeightsDesc {
  explicit WeightsDesc(const Field& object);

  ag_weights_desc desc{};
  ag_weights_shapes shapes{};
};

/// `batch` holds the sizes of the batch's axes.
ag_matrix to_matrix(const Field& layout, ag_type type, ag_shape shape, std::span<const u64> batch);

/// Wraps the application's buffers for the length of a call.
class Slices {
 public:
  explicit Slices(DevicePtr device) : device_(std::move(device)) {}

  /// From a GPUBuffer, from one with an offset, or from undefined.
  ag_slice slice(const Field& given);
  ag_args args(const Field& object);
  ag_weights_sources sources(const Field& object);

 private:
  DevicePtr device_;
  std::list<ag_buffer> buffers_;
};

}  // namespace anygemm::js
