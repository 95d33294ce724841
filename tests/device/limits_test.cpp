// Products that are too large for one binding, one dispatch or one submission.
#include "api/handles.h"
#include "check/quantizing.h"
#include "check/sweep.h"
#include "device/products.h"

namespace {

using check::Case;
using check::Family;
using check::Index;
using testing::HasSubstr;

/// Bindings so small that ordinary products need every kind of cut.
const ag::Device& cramped() {
  static const auto* shared = [] {
    const auto* device = new ag::Device(test_options());
    anygemm::DeviceCaps caps = *device->get()->device->caps();
    caps.max_binding_bytes = 48 << 10;
    caps.max_workgroups = 3;
    caps.work_budget = 1 << 18;
    device->get()->device->set_caps(caps);
    return device;
  }();
  return *shared;
}

void expect_cut_and_right(const Case& spec) {
  check::Trial trial(cramped(), spec);
  const ag::Plan plan(cramped(), trial.gemm());
  EXPECT_THAT(plan.explain(), HasSubstr("pieces")) << spec.describe();
  EXPECT_EQ(trial.run(plan).failure, "");
}

TEST(SmallBindings, ServeRandomProductsUnlessOneRowIsTooLong) {
  size_t refused = 0;
  for (const Family family : {Family::Float, Family::WeightOnly, Family::Integer}) {
    const auto failures = check::sweep(cramped(), family, AG_ROUTE_AUTO, 7000, 12);
    EXPECT_THAT(failures, testing::Each(HasSubstr("this device's limit")));
    refused += failures.size();
  }
  EXPECT_LT(refused, 9);
}

TEST(SmallBindings, ServeOperandsWhoseLinesRunAcrossK) {
  for (const ag_type type : {AG_F16, AG_U8}) {
    Case spec = dense_case(type, 131, 301, 203);
    spec.gemm.a = {type, 3, 1, 133};
    spec.gemm.out.type = type == AG_U8 ? AG_I32 : AG_F16;
    expect_cut_and_right(spec);
  }
}

TEST(SmallBindings, ServeTheBackwardPass) {
  Case spec = check::backward_of(check::linear_case(AG_F32, 150, 700, 96, AG_Q4GSW, 32));
  spec.gemm.c = spec.gemm.residual = {AG_F32, 0, 0, 1};
  spec.gemm.activation = AG_RELU;
  expect_cut_and_right(spec);
}

TEST(SmallBindings, ServeGatedExperts) {
  for (const uint64_t n : {20, 200}) {
    Case spec = check::linear_case(AG_F32, 9, n, 64, AG_Q8CSW);
    spec.weights->gated = 1;
    spec.weights->count = 2;
    expect_cut_and_right(check::grouped(spec, 11, 2));
  }
}

TEST(SmallBindings, ServeARangeOfRows) {
  const check::Trial trial(cramped(), uniform_q4_case(1, 8, 512, 9));
  ag_gemm gemm = trial.gemm("tiled:t4x4x8:w2x2x1:none:p0:s1");
  const ag::Weights weights = trial.pack();
  gemm.weights = weights.get();
  gemm.min_m = 50;
  gemm.m = 100;
  const ag::Plan plan(cramped(), gemm);
  const auto ones = ag::Buffer::from(cramped(), std::vector<uint16_t>(100 * 512, 0x3C00));
  for (const uint64_t m : {50, 65, 100}) {
    const auto out = ag::Buffer::from(cramped(), std::vector<float>(m * 8));
    plan.bind({.m = m, .a = ones.slice(), .out = out.slice(), .weights = gemm.weights}).run();
    EXPECT_THAT(out.read<float>(m * 8), testing::Each(512));
  }
}

TEST(SmallBindings, ServeQuantising) {
  for (const ag_scheme scheme : {AG_Q4GSW, AG_Q8CSW}) {
    const Case spec = check::linear_case(AG_F32, 1, 150, 96, scheme, scheme == AG_Q4GSW ? 32 : 0);
    EXPECT_EQ(check::QuantizingTrial(cramped(), *spec.weights, false, 1).run(), "");
  }
}

TEST(PastTheRealLimits, ProductsAreRefusedAtOnce) {
  const auto refused = [](const std::string& words, uint64_t m, uint64_t n, uint64_t k) {
    expect_error(AG_UNSUPPORTED, words,
                 [&] { ag::Plan(device(), ag_gemm_dense(AG_F32, m, n, k)); });
  };
  refused("one row or column of a needs", 1, 1, 2'000'000'000);
  refused("pieces; the limit is 65536", 1 << 23, 1 << 23, 1 << 20);
}

TEST(FieldFailure, WeightsPastOneBinding) {
  const ag::Device minimal(minimal_options());
  Case spec = check::linear_case(AG_F16, 1, 65537, 1024);
  spec.a = always(1.0 / 1024);
  spec.b = [](const Index& i) { return static_cast<double>(i.column % 251); };
  check::Trial trial(minimal, spec);
  EXPECT_EQ(trial.run(ag::Plan(minimal, trial.gemm()), 4).failure, "");
  expect_output(trial, spec.b);
}

TEST(FieldFailure, LongWorkComesInStepsThatRunApart) {
  constexpr uint64_t kSide = 2048;
  ag_device_options options = test_options();
  options.work_budget = 1 << 30;
  const ag::Device wary(options);
  ag_gemm gemm = ag_gemm_dense(AG_F16, kSide, kSide, kSide);
  gemm.route = AG_ROUTE_TILED;
  const auto ones = ag::Buffer::from(wary, std::vector<uint16_t>(kSide * kSide, 0x3C00));
  const ag::Buffer out(wary, 2 * kSide * kSide);
  const ag::Job job =
      ag::Plan(wary, gemm).bind({.a = ones.slice(), .b = ones.slice(), .out = out.slice()});
  EXPECT_GE(job.step_count(), 16);
  for (size_t i = 0; i < job.step_count(); ++i) {
    job.step(i).run();
    wary.finish();
  }
  EXPECT_TRUE(out.read<uint16_t>(kSide * kSide) == std::vector<uint16_t>(kSide * kSide, 0x6800));
}

}  // namespace
