#pragma once

#include <stdexcept>

#include "core/text.h"

namespace anygemm {

/// The values are those of the C ABI's ag_status.
enum class Status { Ok, InvalidArgument, Unsupported, NoDevice, OutOfMemory, DeviceLost, Internal };

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// A driver's refusal of a valid kernel. Another route may still work.
class CompileError : public Error {
 public:
  explicit CompileError(const std::string& message) : Error(Status::Internal, message) {}
};

template <class... Parts>
[[noreturn]] void fail(Status status, const Parts&... message) {
  throw Error(status, concat(message...));
}

/// Checks something that the caller is responsible for.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) fail(Status::InvalidArgument, message...);
}

/// Checks something that the library is responsible for.
inline void ensure(bool condition, const char* invariant) {
  if (!condition) fail(Status::Internal, "a bug in anygemm: expected that ", invariant);
}

}  // namespace anygemm
