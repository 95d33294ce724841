// Corners that random cases reach too rarely.
#include "device/products.h"
#include "check/parallel.h"

namespace {

using check::Case;
using check::Index;

TEST(Product, WithNoRowsOrColumnsNeedsNoBuffers) {
  for (const ag_gemm& gemm : {ag_gemm_dense(AG_F16, 0, 5, 5), ag_gemm_dense(AG_F16, 5, 0, 5)}) {
    const uint64_t compiled = device().info().kernels_compiled;
    ag::Plan(device(), gemm).bind({}).run();
    EXPECT_EQ(device().info().kernels_compiled, compiled);
  }
}

TEST(Product, OfNoDepthGivesTheBias) {
  for (Case spec : {dense_case(AG_F16, 3, 5, 0), check::linear_case(AG_F16, 3, 5, 0, AG_Q8CSW)}) {
    spec.gemm.c = {AG_F32, 0, 0, 1};
    spec.c = [](const Index& i) { return static_cast<double>(i.column); };
    expect_exactly(spec, spec.c);
  }
}

TEST(Product, WithBetaZeroIgnoresCAndKeepsAlpha) {
  Case spec = dense_case(AG_F16, 9, 9, 8);
  spec.gemm.c = spec.gemm.out;  // A trial fills it with NaN.
  spec.gemm.beta = 0;
  spec.gemm.alpha = 3;
  spec.a = spec.b = always(1);
  expect_exactly(spec, always(24));
}

TEST(Product, SplitAlongKOrCopiedIsRightAndRepeatable) {
  Case integers = check::linear_case(AG_F16, 5, 21, 900, AG_Q8CSW);
  integers.gemm.a.type = AG_I8;
  integers.gemm.a_affine = {1.0F / 512, 7};
  for (Case spec : {dense_case(AG_F16, 5, 21, 901),
                    check::linear_case(AG_F16, 5, 21, 896, AG_Q4GSW, 64), integers}) {
    spec.gemm.c = {AG_F32, 0, 0, 1};
    spec.gemm.activation = AG_SILU;
    check::Trial trial(device(), spec);
    for (const char* tactic : {"matrix:t8x8x16:w1x2x1:ab:p0:s3", "tiled:t4x4x8:w2x4x1:none:p0:s7",
                               spec.weights ? "tiled:t4x4x8:w2x4x1:ab:p0:s1:copy-a"
                                            : "skinny:t1x4x8:w1x2x4:none:p0:s2:copy-ab"}) {
      if (tactic[0] == 'm' && !has_matrices()) continue;
      const ag::Plan plan(device(), trial.gemm(tactic));
      EXPECT_GT(plan.info().workspace_bytes, 0);
      EXPECT_EQ(trial.run(plan).failure, "");
      const std::vector<std::byte> first = trial.output().bytes();
      trial.run(plan);
      EXPECT_TRUE(trial.output().bytes() == first) << tactic;
    }
  }
}

TEST(Product, WithMoreWorkgroupsThanOneAxisHolds) {
  Case spec = dense_case(AG_F32, 1, 2, 1);
  spec.gemm.batch_rank = 1;
  spec.gemm.batch[0] = 70'000;
  spec.gemm.a.batch_stride[0] = 1;
  spec.gemm.b.batch_stride[0] = spec.gemm.out.batch_stride[0] = 2;
  check::Trial trial(device(), spec);
  EXPECT_EQ(trial.run(ag::Plan(device(), trial.gemm("tiled:t1x4x8:w1x1x1:none:p0:s1"))).failure,
            "");
}

TEST(Product, OfIntegersIsExactUpToTheLimitOfK) {
  Case spec = dense_case(AG_U8, 2, 3, 33025);
  spec.gemm.out.type = AG_I32;
  spec.a = spec.b = always(255);
  expect_exactly(spec, always(33025.0 * 255 * 255));
  spec.gemm.k = spec.gemm.a.row_stride = 33026;
  expect_error(AG_INVALID_ARGUMENT, "overflow past 33025", [&] { ag::Plan(device(), spec.gemm); });
}

TEST(QuantisedWeights, KeepScalesFarOutsideTheRangeOfF16) {
  for (const auto& [type, scale] :
       {std::pair{AG_F16, 0x1p-24}, {AG_F16, 49152}, {AG_F32, 0x1p-70}, {AG_BF16, 0x1p70}}) {
    Case spec = uniform_q4_case(3, 8, 64, 0);
    spec.weights->scales.type = type;
    spec.scales = always(scale);
    spec.a = always(1);
    expect_exactly(spec, always(-8 * 64 * scale));
  }
}

TEST(QuantisedWeights, TakeLittleMoreRoomThanTheirSource) {
  for (ag_scheme scheme = AG_Q4GSW; scheme <= AG_MXFP4; ++scheme) {
    const bool nbits = scheme == AG_NBITS4 || scheme == AG_NBITS8;
    Case spec =
        check::linear_case(AG_F16, 1, 64, 2048, scheme, nbits || scheme == AG_Q4GSW ? 16 : 0);
    if (nbits) spec.weights->zero_points.type = AG_U8;
    const auto [values, scales, zeros] = ag::describe(*spec.weights);
    const uint64_t source = values.rows * values.columns + 2 * scales.rows * scales.columns +
                            zeros.rows * zeros.columns;
    EXPECT_LT(check::Trial(device(), spec).pack().size() * 100, source * 115)
        << ag_scheme_name(scheme);
  }
}

TEST(OwnDevice, ReadsAndWritesAnyBytes) {
  const auto buffer = ag::Buffer::from(device(), std::string("abcdefghijk"));
  buffer.write(std::string("1234567"), 3);
  EXPECT_THAT(buffer.read<char>(9, 2), testing::ElementsAreArray(std::string("c1234567k")));
}

TEST(Threads, PlanAndRunAtOnce) {
  check::in_parallel(8, [](size_t index) {
    EXPECT_EQ(check::Trial(device(), dense_case(AG_F32, 20, 16, 8 + 8 * index)).run().failure, "");
  });
}

TEST(Objects, MayOutliveTheirDevice) {
  std::optional<ag::Device> own(std::in_place, minimal_options());
  const auto out = ag::Buffer(*own, 4);
  std::optional<ag::Buffer> a = ag::Buffer::from(*own, std::array{3.0F});
  const ag::Job job = ag::Plan(*own, ag_gemm_dense(AG_F32, 1, 1, 1))
                          .bind({.a = a->slice(), .b = a->slice(), .out = out.slice()});
  own.reset();
  a.reset();
  job.run();
  EXPECT_THAT(out.read<float>(1), testing::ElementsAre(9));
}

}  // namespace
