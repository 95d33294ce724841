#pragma once

#include "api/handles.h"

namespace anygemm {

/// Collects a call's buffers, and checks each against the view that the call takes of it.
class Arguments {
 public:
  explicit Arguments(const DevicePtr& device) : device_(device) {}

  void add(Arg arg, const char* name, const ag_slice& slice, const SizedView& sized);
  void add_bytes(Arg arg, const char* name, const ag_slice& slice, u64 size);

  /// Throws if an argument that the call writes shares bytes with any other. Only C and the
  /// residual may, and only by being the very same elements as the output.
  void check_overlaps() const;

  const ArgBuffers& buffers() const { return buffers_; }
  const ArgOffsets& offsets() const { return offsets_; }

 private:
  struct Use {
    const char* name = "";
    SizedView sized;
    u64 begin = 0;  ///< Bytes of the buffer.
    u64 end = 0;
  };

  const DevicePtr& device_;
  ArgBuffers buffers_;
  ArgOffsets offsets_{};
  std::array<Use, kArgs> uses_;
};

}  // namespace anygemm
