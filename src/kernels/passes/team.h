#pragma once

#include "shader/builder.h"

namespace anygemm {

/// Consecutive invocations that share one row's work. Its size is a power of two.
class Team {
 public:
  using Combine = shader::Value (*)(const shader::Value&, const shader::Value&);

  Team(u32 size, u32 invocations) : size_(size), invocations_(invocations) {}

  /// Which of the workgroup's teams this is.
  shader::Value index() const { return shader::invocation_index() / size_; }

  shader::Value leads() const { return equal(member(), 0); }

  /// Deals out the multiples of `step` below `end` to the members.
  void share(const shader::Value& end, u32 step,
             const std::function<void(const shader::Value&)>& body) const;

  /// Combines each value over the members, in a fixed order, and gives all of them the results.
  /// The whole workgroup must call it.
  shader::Values reduce(const shader::Values& values, Combine combine) const;

 private:
  shader::Value member() const { return shader::invocation_index() % size_; }

  u32 size_;
  u32 invocations_;
};

}  // namespace anygemm
