#include "stopwatch.h"

#include <algorithm>
#include <chrono>

namespace cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr uint32_t kReferenceCalls = 16;
constexpr double kSlowdownAllowed = 1.15;
constexpr int kAttempts = 3;

double median_time(std::span<const ag::Job> jobs, double sample_us) {
  constexpr size_t kSamples = 9;
  constexpr size_t kFewestSamples = 3;
  const auto round = static_cast<uint32_t>(jobs.size());
  const double round_us = std::max(ag::time(jobs, round), 1.0);
  const uint32_t calls = round * static_cast<uint32_t>(std::ceil(sample_us / round_us));

  std::vector<double> samples;
  const auto deadline = Clock::now() + 500ms;
  while (samples.size() < (Clock::now() < deadline ? kSamples : kFewestSamples)) {
    samples.push_back(ag::time(jobs, calls) / calls);
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

}  // namespace

Stopwatch::Stopwatch(const ag::Device& device) {
  if (device.info().kind == AG_SOFTWARE_DEVICE) return;
  check::Case spec = check::linear_case(AG_F32, 512, 1024, 512);
  spec.gemm.route = AG_ROUTE_TILED;
  const check::Trial trial(device, spec);
  reference_ = trial.bind(ag::Plan(device, trial.gemm()));
  for (const auto end = Clock::now() + 500ms; Clock::now() < end;) at_full_speed();
}

bool Stopwatch::at_full_speed() {
  if (!reference_) return true;
  const double time = ag::time({&*reference_, 1}, kReferenceCalls);
  best_us_ = std::min(best_us_, time);
  return time <= kSlowdownAllowed * best_us_;
}

Timing Stopwatch::time(std::span<const ag::Job> jobs, double sample_us) {
  Timing timing{.steady = false};
  for (int attempt = 0; attempt < kAttempts && !timing.steady; ++attempt) {
    for (const auto end = Clock::now() + 1s; !at_full_speed() && Clock::now() < end;) {
    }
    timing.microseconds = median_time(jobs, sample_us);
    timing.steady = at_full_speed();
  }
  return timing;
}

Rotation::Rotation(const check::Trial& trial) : trial_(trial) {
  constexpr uint64_t kFewRows = 64;
  constexpr uint64_t kBytes = uint64_t{200} << 20;
  constexpr uint64_t kMostCopies = 4096;
  const ag_gemm gemm = trial.gemm();
  if (gemm.weights == nullptr || gemm.m > kFewRows) return;
  const uint64_t count = std::min(kBytes / trial.weight_bytes_read(), kMostCopies);
  while (copies_.size() < count) copies_.push_back(trial.pack());
}

std::vector<ag::Job> Rotation::bind(const ag::Plan& plan) const {
  std::vector<ag::Job> jobs;
  jobs.push_back(trial_.bind(plan));
  for (const ag::Weights& copy : copies_) jobs.push_back(trial_.bind(plan, &copy));
  return jobs;
}

}  // namespace cli
