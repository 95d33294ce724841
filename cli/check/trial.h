#pragma once

#include "check/reference.h"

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
  /// The same, with the planner's choice.
  Verdict run();

  /// The output as the last run left it.
  const HostMatrix& output() const { return result_; }
  /// Compares any output with the reference.
  Verdict judge(const HostMatrix& output, ag_route route,
                std::optional<uint64_t> samples = std::nullopt) const;

 private:
  /// A matrix on the host and on the device.
  struct Input {
    Input(const ag::Device& device, HostMatrix matrix)
        : host(std::move(matrix)), buffer(ag::Buffer::from(device, host.bytes())) {}

    HostMatrix host;
    ag::Buffer buffer;
  };

  HostMatrix blank(const ag_matrix& layout, uint64_t rows, uint64_t columns) const;
  Input input(const ag_matrix& layout, uint64_t rows, uint64_t columns, const Formula& formula);
  Line a_row(const Index& index) const;
  Line b_column(const Index& index) const;

  const ag::Device& device_;
  Case case_;
  Random random_;
  Input a_;
  Input b_;
  Input c_;
  Input a_scales_;
  Input a_zero_points_;
  Input out_;  ///< As it is before a run.
  HostMatrix result_;
  std::optional<HostWeights> source_;
  std::vector<ag::Buffer> source_buffers_;
  std::optional<ag::Weights> weights_;
};

}  // namespace check
