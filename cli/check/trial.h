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

  /// At most, in one run.
  uint64_t weight_bytes_read() const;

  /// Poisons the output, runs the plan, and compares all elements, or `samples` of them.
  Verdict run(const ag::Plan& plan, std::optional<uint64_t> samples = std::nullopt);
  /// The same, with the planner's choice.
  Verdict run();

  /// The same, with no comparison.
  const HostMatrix& output_of(const ag::Plan& plan);

  /// The output as the last run left it.
  const HostMatrix& output() const { return result_; }
  /// Compares any output with the reference.
  Verdict judge(const HostMatrix& output, ag_route route,
                std::optional<uint64_t> samples = std::nullopt) const;

 private:
  /// A matrix on the host and on the device.
  struct Input {
    HostMatrix host;
    ag_buffer* buffer = nullptr;
    uint64_t offset = 0;

    ag_slice slice() const { return {buffer, offset}; }
  };

  HostMatrix blank(const ag_matrix& layout, uint64_t rows, uint64_t columns) const;
  Input input(const ag_matrix& layout, uint64_t rows, uint64_t columns, const Formula& formula);
  void upload();
  ag_weights_sources sources() const;
  static void write(const Input& input);
  static std::vector<std::byte> read(const Input& input);
  Line a_row(const Index& index) const;
  /// The matrix of B that an output takes: of the batch, or of the weights.
  uint64_t b_matrix(const Index& index) const;
  Line b_column(uint64_t matrix, uint64_t column) const;

  const ag::Device& device_;
  Case case_;
  Random random_;
  Input a_;
  Input b_;
  Input c_;
  Input a_scales_;
  Input a_zero_points_;
  Input residual_;
  Input expert_ids_;
  Input out_;  ///< As it is before a run.
  std::vector<ag::Buffer> buffers_;
  HostMatrix result_;
  std::optional<HostWeights> source_;
  std::vector<ag::Buffer> source_buffers_;
  std::optional<ag::Weights> weights_;
  mutable std::optional<ag::Job> packing_;  ///< Until the weights are first bound.
};

}  // namespace check
