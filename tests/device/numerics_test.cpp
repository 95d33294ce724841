#include <cmath>

#include "device/products.h"

namespace {

using check::Case;
using check::Index;

TEST(NotANumber, InOneRowReachesOnlyThatRow) {
  Case quantized = check::linear_case(AG_F16, 11, 37, 96, AG_Q4GSW, 32);
  quantized.gemm.quantize = AG_QUANTIZE_PER_ROW;
  for (Case spec : {dense_case(AG_F16, 11, 37, 45),
                    check::linear_case(AG_F16, 11, 37, 45, AG_Q8CSW), quantized}) {
    spec.a = [](const Index& i) {
      return i.column != 44 ? 1 : i.row == 3 ? NAN : i.row == 10 ? INFINITY : 1;
    };
    for (const ag_route route : routes()) {
      spec.gemm.route = route;
      check::Trial trial(device(), spec);
      trial.run();
      for (uint64_t position = 0; position < trial.output().size(); ++position) {
        const Index at = trial.output().index_at(position);
        ASSERT_EQ(std::isfinite(trial.output().get(at)), at.row != 3 && at.row != 10)
            << ag_route_name(route) << " at " << at.row << " of " << spec.describe();
      }
    }
  }
}

TEST(Padding, NeverTurnsAnInfinityIntoNotANumber) {
  for (Case spec : {dense_case(AG_F16, 5, 9, 13), check::linear_case(AG_F16, 5, 9, 13)}) {
    spec.a = spec.b = [](const Index&) { return INFINITY; };
    for (const ag_route route : routes()) {
      spec.gemm.route = route;
      check::Trial trial(device(), spec);
      trial.run();
      expect_output(trial, spec.a);
    }
  }
}

TEST(FieldFailure, AHundredRunsGiveTheSameBits) {
  Case spec = check::linear_case(AG_F32, 1500, 384, 384);
  spec.gemm.c = {AG_F32, 0, 0, 1};
  spec.a = [](const Index& i) { return static_cast<double>(i.row % 7 + 1); };
  spec.b = always(1);
  spec.c = always(0.5);
  check::Trial trial(device(), spec);
  const ag::Plan plan(device(), trial.gemm());
  trial.run(plan, 1);
  expect_output(trial, [&](const Index& i) { return 384 * spec.a(i) + 0.5; });
  const std::vector<std::byte> first = trial.output().bytes();
  for (int run = 1; run < 100; ++run) ASSERT_TRUE(trial.output_of(plan).bytes() == first) << run;
}

}  // namespace
