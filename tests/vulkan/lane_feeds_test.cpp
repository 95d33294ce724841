// Operands that go straight into a matrix's elements, which WGSL hides.
#include "device/products.h"

namespace {

// One row transposes the unit, a step of 128 gives each lane two cells, and an early prefetch of a
// staged A takes steps in pairs, of which the last may be half.
TEST(LaneFeeds, AreRightForAnyNumberOfSteps) {
  for (const uint64_t k : {96, 256, 288}) {
    for (const check::Case& spec : {check::linear_case(AG_F16, 1, 21, k, AG_Q4GSW, 32),
                                    check::linear_case(AG_F16, 11, 21, k, AG_MXFP4)}) {
      check::Trial trial(device(), spec);
      for (const char* tactic :
           {"matrix:t8x8x128:w1x1x2:none:p0:s1", "matrix:t8x8x128:w1x2x1:a:p1:s1"}) {
        EXPECT_EQ(trial.run(ag::Plan(device(), trial.gemm(tactic))).failure, "");
      }
    }
  }
}

}  // namespace
