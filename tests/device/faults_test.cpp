// A backend that fails or lies, wrapped round the real one.
#include "api/calibration.h"
#include "api/handles.h"
#include "device/products.h"

namespace anygemm {
namespace {

using check::Index;

struct Faults {
  std::atomic<int> calls_left = -1;  ///< Until one fails. Never reaches 0 from below.
  Status status = Status::OutOfMemory;
  bool refuses_matrices = false;
  bool skips_matrices = false;  ///< Their kernels compile, and do nothing.

  void count() {
    if (calls_left-- == 0) fail(status, "an injected fault");
  }
};

class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(Faults& faults) : faults_(faults) {}

  DeviceCaps caps() const override { return *device().get()->device->caps(); }
  std::string source(const shader::Kernel& kernel) const override { return real().source(kernel); }
  PipelinePtr compile(const shader::Kernel& kernel) override {
    faults_.count();
    if (kernel.uses_subgroups && faults_.refuses_matrices) fail(Status::Internal, "error -13");
    shader::Kernel compiled = kernel;
    if (kernel.uses_subgroups && faults_.skips_matrices) compiled.body.clear();
    return real().compile(compiled);
  }
  BufferPtr allocate(u64 size) override {
    faults_.count();
    return real().allocate(size);
  }
  CommandsPtr bind(std::span<const Dispatch> dispatches, std::span<const PipelinePtr> pipelines,
                   const ArgBuffers& buffers) override {
    faults_.count();
    return real().bind(dispatches, pipelines, buffers);
  }

 private:
  static Backend& real() { return device().get()->device->backend(); }

  Faults& faults_;
};

class FaultyQueue final : public Queue {
 public:
  explicit FaultyQueue(Faults& faults) : faults_(faults) {}

  void run(const CommandsPtr& commands) override { real().run(commands); }
  void flush() override { real().flush(); }
  void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) override {
    real().write(buffer, offset, data);
  }
  void read(const BufferPtr& buffer, u64 offset, std::span<std::byte> data) override {
    real().read(buffer, offset, data);
  }
  void finish() override { real().finish(); }
  double time(std::span<const Job> calls, u32 count) override { return real().time(calls, count); }

 private:
  Queue& real() const {
    faults_.count();
    return device().get()->device->queue();
  }

  Faults& faults_;
};

ag::Device open(Faults& faults, const ag_device_options& options = {}) {
  return ag::Device(new ag_device(make_device(std::make_unique<FaultyBackend>(faults),
                                              std::make_unique<FaultyQueue>(faults), &options)));
}

void calibrate(const ag::Device& device) {
  calibrate(*device.get()->device, device.get()->device->queue());
}

TEST(Fault, AtAnyCallIsAnErrorAndTheNextTryWorks) {
  check::Case spec = check::linear_case(AG_F16, 3, 8, 32, AG_Q8CSW);
  spec.gemm.quantize = AG_QUANTIZE_PER_ROW;
  spec.in_arena = true;
  int call = 0;
  for (bool failed = true; failed; ++call) {
    Faults faults{call, call % 2 == 0 ? Status::OutOfMemory : Status::DeviceLost};
    const ag::Device device = open(faults);
    const std::weak_ptr<Device> alive = device.get()->device;
    try {
      EXPECT_EQ(check::Trial(device, spec).run().failure, "");
      EXPECT_GE(faults.calls_left.exchange(-1), 0) << "a fault went unreported";
      failed = false;
    } catch (const ag::Error& error) {
      EXPECT_EQ(error.status(), static_cast<ag_status>(faults.status)) << error.what();
      EXPECT_EQ(check::Trial(device, spec).run().failure, "");
    }
    EXPECT_EQ(alive.use_count(), 1) << "an object leaked";
  }
  EXPECT_GT(call, 15);
}

/// Each row of the result is a row of B, so a miscompiled load or store shows.
void expect_picked_rows(const ag::Device& device, bool transposed, ag_route route) {
  check::Case spec = dense_case(AG_F16, 64, 64, 16);
  if (transposed) spec.gemm.out = {AG_F16, 0, 1, 64};
  spec.a = [](const Index& i) { return i.column == i.row % 16 ? 1 : 0; };
  spec.b = [](const Index& i) { return static_cast<double>(64 * (i.row % 16) + i.column); };
  check::Trial trial(device, spec);
  const check::Verdict verdict = trial.run();
  EXPECT_EQ(verdict.failure, "");
  EXPECT_EQ(verdict.tactic.route == AG_ROUTE_MATRIX, route == AG_ROUTE_MATRIX);
  expect_output(trial, spec.b);
}

TEST(FieldFailure, APipelineThatFailsGivesWayToTheNextRoute) {
  Faults faults{.refuses_matrices = true};
  const ag::Device faulty = open(faults);
  for (const bool transposed : {false, true}) {
    expect_picked_rows(device(), transposed, routes().back());
    expect_picked_rows(faulty, transposed, AG_ROUTE_TILED);
  }
  EXPECT_EQ(faulty.notice(), has_matrices() ? "a plan avoids matrix: error -13. " : "");
  ag_gemm forced = ag_gemm_dense(AG_F16, 64, 64, 16);
  forced.route = AG_ROUTE_MATRIX;
  EXPECT_THROW(ag::Plan(faulty, forced), ag::Error);
}

TEST(Calibration, DropsARouteThatIsWrongAndRemembersIt) {
  Faults faults{.skips_matrices = true};
  const ag::Device lying = open(faults);
  calibrate(lying);
  EXPECT_EQ(lying.info().matrix_unit_count, 0);
  EXPECT_EQ(lying.notice().find("it gave a wrong answer") != std::string::npos, has_matrices());
  expect_picked_rows(lying, false, AG_ROUTE_TILED);

  const std::string blob = lying.export_cache();
  const ag::Device again = open(faults, {.cache = blob.data(), .cache_size = blob.size()});
  faults.calls_left = 0;  // It must need neither the compiler nor the queue.
  calibrate(again);
  EXPECT_EQ(again.notice(), lying.notice());
}

}  // namespace
}  // namespace anygemm
