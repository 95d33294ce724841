// Calibration in pieces, between which JavaScript waits for the GPU.
#include "api/calibration.h"
#include "exports.h"
#include "host_backend.h"

namespace anygemm::js {
namespace {

/// Keeps commands for JavaScript to submit once their kernels have compiled.
class GatheringQueue final : public Queue {
 public:
  explicit GatheringQueue(const Device& device)
      : backend_(static_cast<const HostBackend&>(device.backend())) {}

  void run(const CommandsPtr& commands) override { job.push_back({commands}); }
  void flush() override {}
  void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) override {
    backend_.write(buffer, offset, data);
  }
  void read(const BufferPtr& /*buffer*/, u64 /*offset*/, std::span<std::byte> /*data*/) override {
    cannot_wait();
  }
  void finish() override { cannot_wait(); }
  double time(std::span<const Job> /*calls*/, u32 /*count*/) override { cannot_wait(); }

  Job job;

 private:
  [[noreturn]] static void cannot_wait() {
    fail(Status::Internal, "a bug in anygemm: WebAssembly cannot wait for the GPU");
  }

  const HostBackend& backend_;
};

const DevicePtr& device_in(Fields& arguments) {
  return arguments["device"].handle<ag_device>()->device;
}

Check check_in(Fields& arguments) {
  return basic_checks(*device_in(arguments)->caps()).at(arguments["index"].as<u32>());
}

val count_checks(Fields& arguments) {
  return number(basic_checks(*device_in(arguments)->caps()).size());
}

val pose_check(Fields& arguments) {
  const DevicePtr& device = device_in(arguments);
  GatheringQueue queue(*device);
  const BufferPtr answer = pose(check_in(arguments), *device, queue);
  val result = job_to_js(new ag_job{device, queue.job});
  result.set("answer", to_js(answer));
  return result;
}

/// Takes the answer that was read back, or else the reason that there is none.
val judge_check(Fields& arguments) {
  const Check check = check_in(arguments);
  const val found = arguments["found"].value();
  device_in(arguments)->record_finding(
      check.name(), found.isString()
                        ? found.as<std::string>()
                        : judge(check, emscripten::convertJSArrayToNumberVector<u32>(found)));
  return {};
}

val adopt_findings(Fields& arguments) {
  Device& device = *device_in(arguments);
  GatheringQueue queue(device);
  calibrate(device, queue);
  return {};
}

EMSCRIPTEN_BINDINGS(calibration) {
  export_as<count_checks>("countChecks");
  export_as<pose_check>("poseCheck");
  export_as<judge_check>("judgeCheck");
  export_as<adopt_findings>("adoptFindings");
}

}  // namespace
}  // namespace anygemm::js
