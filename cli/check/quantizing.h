#pragma once

#include "check/host_weights.h"

namespace check {

/// Quantises random floats on a device. `desc` is for q4gsw or q8csw, with its layouts filled in.
class QuantizingTrial {
 public:
  QuantizingTrial(const ag::Device& device, const ag_weights_desc& desc, bool keep_scales,
                  uint64_t seed);

  const ag::Job& job() const { return job_; }
  /// Runs the job. Every code must be the float's own, exactly. Returns what is wrong, if anything.
  std::string run();

 private:
  HostMatrix random_floats();

  ag_weights_desc desc_;
  bool keep_scales_;
  Random random_;
  HostWeights weights_;
  HostMatrix floats_;
  ag::Buffer values_;
  ag::Buffer scales_;
  ag::Job job_;
};

}  // namespace check
