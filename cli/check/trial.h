#pragma once

#include "check/case.h"

namespace check {

struct Verdict {
  std::string failure;  ///< Empty if the result is right.
  double relative_error = 0;
  ag_tactic tactic{};
};

/// A case's data, on the host and on a device.
class Trial {
 public:
  Trial(const ag::Device& device, Case spec);

  /// The case's product, with its weights. It forces `tactic`, if that is not null.
  ag_gemm gemm(const char* tactic = nullptr) const;
  /// The weights are the case's own unless others are given.
  ag::Job bind(const ag::Plan& plan, const ag::Weights* weights = nullptr) const;
  /// Another copy of the case's weights.
  ag::Weights pack() const;

  /// Poisons the output, runs the plan, and compares all elements, or `samples` of them.
  Verdict run(const ag::Plan& plan, std::optional<uint64_t> samples = std::nullopt);
  /// The same, with the tactic that the case names or else the planner's choice.
  Verdict run();

  /// The output as the last run left it.
  const HostMatrix& output() const { return result_; }
  /// Compares any output with the reference.
  Verdict judge(const HostMatrix& output, std::optional<uint64_t> samples = std::nullopt) const;

 private:
  std::vector<double> b_column(const Index& index) const;

  const ag::Device& device_;
  Case case_;
  Random random_;
  HostMatrix a_;
  HostMatrix b_;  ///< For packed weights, their source.
  HostMatrix c_;
  HostMatrix blank_;  ///< The output before a run.
  HostMatrix result_;
  ag::Buffer a_buffer_;
  ag::Buffer b_buffer_;
  ag::Buffer c_buffer_;
  ag::Buffer out_buffer_;
  std::optional<ag::Weights> weights_;
};

}  // namespace check
