#pragma once

#include <cmath>

#include "check/trial.h"

namespace cli {

struct Timing {
  double microseconds = 0;
  bool steady = true;  ///< False if the GPU's clock would not stay up.
};

/// Times jobs by GPU timestamps. An idle GPU lowers its clock and is slow to raise it, so a fixed
/// reference product runs before each timing until it is at full speed, and again afterwards.
class Stopwatch {
 public:
  explicit Stopwatch(const ag::Device& device);

  /// The median time of one call, cycling through the jobs.
  Timing time(std::span<const ag::Job> jobs, double sample_us = 5000);

 private:
  bool at_full_speed();

  std::optional<ag::Job> reference_;  ///< None on a software device, which has no such clock.
  double best_us_ = INFINITY;
};

/// Jobs that rotate through more copies of the weights than any cache holds, as a model's layers
/// do when there are few rows. With many rows, one copy.
class Rotation {
 public:
  explicit Rotation(const check::Trial& trial);
  std::vector<ag::Job> bind(const ag::Plan& plan) const;

 private:
  const check::Trial& trial_;
  std::vector<ag::Weights> copies_;
};

}  // namespace cli
