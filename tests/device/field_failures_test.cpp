// Kinds of fault that users have reported against other libraries.
#include "device/products.h"

namespace {

using check::Case;
using check::Index;

double of(uint64_t index) { return static_cast<double>(index); }

TEST(FieldFailure, SumsPastTheRangeOfF16) {
  Case spec = uniform_q4_case(32, 64, 4096, 7);
  spec.a = always(17);
  expect_exactly(spec, always(-69632));
}

TEST(FieldFailure, F32IsNeverNarrowed) {
  Case spec = dense_case(AG_F32, 64, 64, 64);
  spec.a = [](const Index& i) { return i.row == i.column ? 1 : 0; };
  spec.b = [](const Index& i) { return i.column % 2 == 0 ? 1 + 0x1p-12 : 100000; };
  expect_exactly(spec, spec.b);
  check::Trial unforced(device(), spec);
  EXPECT_EQ(unforced.run().failure, "");
  expect_output(unforced, spec.b);
}

TEST(FieldFailure, OddRowStride) {
  for (const uint64_t n : {33, 34, 36}) {
    for (Case spec : {dense_case(AG_F16, 32, n, 64), check::linear_case(AG_F16, 32, n, 64)}) {
      spec.a = always(1);
      spec.b = [](const Index& i) { return of(i.column); };
      expect_exactly(spec, [](const Index& i) { return 64 * of(i.column); });
    }
  }
}

TEST(FieldFailure, BatchesBroadcastAlongDifferentAxes) {
  Case spec = dense_case(AG_F16, 8, 16, 16);
  spec.gemm.batch_rank = spec.gemm.batch[0] = spec.gemm.batch[1] = 2;
  spec.gemm.a.batch_stride[0] = spec.gemm.out.batch_stride[1] = 128;
  spec.gemm.b.batch_stride[1] = spec.gemm.out.batch_stride[0] = 256;
  spec.a = [](const Index& i) { return of(i.batch / 2 + 1); };
  spec.b = [](const Index& i) { return of(i.batch % 2 + 1); };
  expect_exactly(spec, [&](const Index& i) { return 16 * spec.a(i) * spec.b(i); });
}

TEST(FieldFailure, PartialTilesStayInBounds) {
  Case exact_size = dense_case(AG_F16, 33, 40, 32);
  exact_size.margin = 0;
  exact_size.b = always(1);
  Case guarded = uniform_q4_case(33, 40, 32, 9);
  guarded.margin = 8192;
  Case with_bias = guarded;
  with_bias.gemm.c = {AG_F16, 0, 0, 1};
  with_bias.c = always(0);
  for (Case spec : {exact_size, guarded, with_bias}) {
    spec.a = [](const Index& i) { return of(i.row + 1); };
    expect_exactly(spec, [](const Index& i) { return 32 * of(i.row + 1); });
  }
}

TEST(FieldFailure, EveryCandidateStopsAtTheEndOfK) {
  for (const auto& [k, n] : {std::pair{104, 208}, {440, 440}}) {
    for (const ag_type type : {AG_F32, AG_F16}) {
      // f16 adds the matrix route's candidates, which are slow on a CPU.
      Case spec = dense_case(type, type == AG_F32 ? 4096 : 40, n, k);
      spec.a = spec.b = always(1);
      check::Trial trial(device(), spec);
      for (const ag_tactic& tactic : device().tactics(trial.gemm())) {
        if (type == AG_F16 && tactic.route != AG_ROUTE_MATRIX) continue;
        SCOPED_TRACE(tactic.name);
        EXPECT_EQ(trial.run(ag::Plan(device(), trial.gemm(tactic.name)), 1).failure, "");
        const check::HostMatrix& out = trial.output();
        check::HostMatrix expected = out;
        expected.fill(always(k));
        EXPECT_TRUE(out.bytes() == expected.bytes());
      }
    }
  }
}

TEST(FieldFailure, OneBServesEachFourA) {
  Case spec = dense_case(AG_F32, 45, 64, 128);
  ag_gemm& gemm = spec.gemm;
  gemm.batch_rank = 2;
  gemm.batch[0] = 8;
  gemm.batch[1] = 4;
  gemm.a = {AG_F32, 0, 128, 1, {4 * 45 * 128, 45 * 128}};
  gemm.b = {AG_F16, 0, 64, 1, {128 * 64, 0}};
  gemm.out = {AG_F32, 0, 64, 1, {4 * 45 * 64, 45 * 64}};
  spec.a = always(1);
  spec.b = [](const Index& i) { return of(i.batch / 4 + 1); };
  expect_exactly(spec, [&](const Index& i) { return 128 * spec.b(i); });
}

TEST(FieldFailure, NoRowsOfASquareAreLeftOut) {
  Case spec = dense_case(AG_F16, 200, 200, 200);
  spec.a = spec.b = always(1);
  expect_exactly(spec, always(200));
}

TEST(FieldFailure, KernelsFitTheSmallestDevice) {
  const ag::Device minimal(minimal_options());
  Case square = dense_case(AG_F32, 512, 512, 512);
  square.a = square.b = always(1);
  check::Trial floats(minimal, square);
  floats.output_of(ag::Plan(minimal, floats.gemm()));
  expect_output(floats, always(512));
  for (const uint64_t m : {1, 2}) {
    Case spec = uniform_q4_case(m, 1024, 1024, 9);
    spec.a = always(1);
    check::Trial trial(minimal, spec);
    EXPECT_EQ(trial.run(ag::Plan(minimal, trial.gemm()), 16).failure, "");
    expect_output(trial, always(1024));
  }
}

/// One plan runs ones of every height, with nothing left to compile. All outputs must be K.
void expect_every_height(Case spec, uint64_t most_rows) {
  spec.gemm.out.type = AG_F32;
  const check::Trial trial(device(), spec);
  const ag::Weights weights = trial.pack();
  ag_gemm gemm = trial.gemm();
  gemm.weights = weights.get();
  gemm.min_m = 1;
  gemm.m = most_rows;
  const ag::Plan plan(device(), gemm);
  const uint64_t compiled = device().info().kernels_compiled;
  const auto ones = ag::Buffer::from(device(), std::vector<uint16_t>(most_rows * gemm.k, 0x3C00));
  for (uint64_t m = 1; m <= most_rows; ++m) {
    const auto out = ag::Buffer::from(device(), std::vector<float>(m * gemm.n));
    plan.bind({.m = m, .a = ones.slice(), .out = out.slice(), .weights = gemm.weights}).run();
    ASSERT_TRUE(out.read<float>(m * gemm.n) == std::vector<float>(m * gemm.n, gemm.k))
        << m << " rows";
  }
  EXPECT_EQ(device().info().kernels_compiled, compiled);
}

TEST(FieldFailure, NoRowCountFallsBetweenKernels) {
  expect_every_height(uniform_q4_case(1, 128, 4096, 9), 64);
}

TEST(FieldFailure, NothingCompilesAfterPreparation) {
  Case spec = check::linear_case(AG_F16, 1, 256, 256);
  spec.b = always(1);
  expect_every_height(spec, 512);
}

}  // namespace
