#include "api/calibration.h"

#include <cstring>
#include <utility>

#include "api/job.h"
#include "core/error.h"
#include "plan/lanes.h"

namespace anygemm {
namespace {

class Calibrator {
 public:
  Calibrator(Device& device, Queue& queue) : device_(device), queue_(queue) {}

  /// The check that stands for a basic one, with the most lane maps that prove right.
  Check with_lane_maps(const Check& basic) const {
    if (basic.tactic.route != Route::Matrix || !basic.caps.matrix_elements) return basic;
    MatrixUnit unit = basic.unit;
    adopt_lane_maps(unit, lane_report(basic), basic.caps.subgroup_size);
    if (!unit.sum_lanes) unit.b_lanes.reset();  // Reordered columns could not be put back.
    for (const Staged staged : {Staged::None, Staged::A}) {
      const std::optional<Check> check = check_of(basic.caps, Route::Matrix, unit, staged);
      if (check && fault_of(*check).empty()) return *check;
      unit.a_lanes.reset();
    }
    return basic;
  }

  std::string fault_of(const Check& check) const {
    return finding(check.name(), [&] { return judge(check, read(pose(check, device_, queue_))); });
  }

 private:
  /// A kernel that the driver cannot compile is a finding too.
  std::string finding(const std::string& name, const std::function<std::string()>& find) const {
    if (const std::optional<std::string> known = device_.finding(name)) return *known;
    std::string found;
    try {
      found = find();
    } catch (const CompileError& error) {
      found = error.what();
    }
    device_.record_finding(name, found);
    return found;
  }

  std::vector<u32> read(const BufferPtr& buffer) const {
    std::vector<u32> words(buffer->size() / sizeof(u32));
    queue_.read(buffer, 0, std::as_writable_bytes(std::span(words)));
    return words;
  }

  /// All zeros, if the probe did not run.
  std::vector<u32> lane_report(const Check& check) const {
    std::vector<u32> words(probe_report_words(check.caps.subgroup_size));
    const size_t size = words.size() * sizeof(u32);
    const std::string bytes = finding("lanes of " + check.name(), [&] {
      ArgBuffers buffers;
      const BufferPtr out = buffers[static_cast<size_t>(Arg::Out)] = device_.allocate(size);
      queue_.write(out, 0, std::as_bytes(std::span(words)));
      const KernelSpec kernel = ProbeKernel{check.unit, check.caps.subgroup_size};
      Dispatch dispatch;
      dispatch.ranges[static_cast<u32>(Port::Out)] = Range{Arg::Out, 0, size};
      queue_.run(make_job(device_, {dispatch}, {&kernel, 1}, buffers)[0].commands);
      return std::string(reinterpret_cast<const char*>(read(out).data()), size);
    });
    if (bytes.size() == size) std::memcpy(words.data(), bytes.data(), size);
    return words;
  }

  Device& device_;
  Queue& queue_;
};

}  // namespace

std::vector<Check> basic_checks(const DeviceCaps& caps) {
  std::vector<Check> checks;
  const auto add = [&](Route route, const MatrixUnit& unit, Staged staged) {
    if (const std::optional<Check> check = check_of(caps, route, unit, staged)) {
      checks.push_back(*check);
    }
  };
  for (const MatrixUnit& unit : caps.matrix_units) {
    add(Route::Matrix, {unit.shape, unit.input, unit.sum}, Staged::Both);
  }
  add(Route::Tiled, {}, Staged::Both);
  add(Route::Skinny, {}, Staged::None);
  return checks;
}

void calibrate(Device& device, Queue& queue) {
  const Calibrator calibrator(device, queue);
  DeviceCaps caps = *device.caps();
  // Nearly all of the time goes to the driver's compiler, so the checks run side by side.
  std::vector<std::future<std::pair<Check, std::string>>> results;
  for (const Check& basic : basic_checks(caps)) {
    // A host that has recorded its findings itself may have no threads.
    const auto launch = device.finding(basic.name()) ? std::launch::deferred : std::launch::async;
    results.push_back(std::async(launch, [&calibrator, basic] {
      const Check check = calibrator.with_lane_maps(basic);
      return std::pair(check, calibrator.fault_of(check));
    }));
  }

  caps.matrix_units.clear();
  for (auto& result : results) {
    const auto [check, fault] = result.get();
    const Route route = check.tactic.route;
    if (!fault.empty()) {
      device.add_notice(concat("not using ", check.name(), ": ", fault));
      caps.faults[route] = fault;
    } else if (route == Route::Matrix) {
      caps.matrix_units.push_back(check.unit);
    }
  }
  if (!caps.matrix_units.empty()) caps.faults.erase(Route::Matrix);
  caps.calibrated = true;
  device.set_caps(caps);
}

}  // namespace anygemm
