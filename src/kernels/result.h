#pragma once

#include "kernels/memory.h"
#include "kernels/spec.h"
#include "kernels/words.h"

namespace anygemm {

/// A matrix of the output's shape: the output itself, C, or partial sums. Callers keep their
/// accesses inside it.
class ResultMatrix {
 public:
  ResultMatrix(const ResultSpec& spec, Port port, const shader::Value& origin, Reach reach = {});

  u32 width() const { return spec_.width(); }
  /// That of another matrix of the batch, for kernels that do not step through it.
  ResultMatrix in_slot(const shader::Value& slot) const;
  shader::Values load(const shader::Value& row, const shader::Value& column) const;
  void store(const shader::Value& row, const shader::Value& column,
             const shader::Values& values) const;

 private:
  shader::Value index(const shader::Value& row, const shader::Value& column) const;

  ResultSpec spec_;
  Port port_;
  shader::Value origin_;
  shader::Type element_;
  Memory memory_;
};

}  // namespace anygemm
