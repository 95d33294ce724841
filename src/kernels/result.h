#pragma once

#include "kernels/params.h"
#include "kernels/spec.h"
#include "kernels/words.h"

namespace anygemm {

/// A matrix of the output's shape: the output itself, C, or partial sums. Callers keep their
/// accesses inside it.
class ResultMatrix {
 public:
  ResultMatrix(const ResultSpec& spec, Port port, const shader::Value& origin, Reach reach = {});

  u32 width() const { return spec_.width(); }
  shader::Values load(const shader::Value& row, const shader::Value& column) const;
  void store(const shader::Value& row, const shader::Value& column,
             const shader::Values& values) const;

 private:
  shader::Value index(const shader::Value& row, const shader::Value& column) const;

  ResultSpec spec_;
  Port port_;
  shader::Value origin_;
  shader::Array array_;
};

}  // namespace anygemm
