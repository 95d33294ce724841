#include <cmath>

#include "device/products.h"

namespace {

using check::Case;
using check::Index;

/// On each route, rows may be sorted or taken one by one.
std::vector<ag_tactic> each_way(const ag_gemm& gemm) {
  std::map<std::pair<ag_route, bool>, ag_tactic> best;
  for (const ag_tactic& tactic : device().tactics(gemm)) {
    best.try_emplace({tactic.route, std::string_view(tactic.name).ends_with("sorted")}, tactic);
  }
  EXPECT_EQ(best.size(), 2 * routes().size());
  std::vector<ag_tactic> tactics;
  for (const auto& [way, tactic] : best) tactics.push_back(tactic);
  return tactics;
}

TEST(GroupedProduct, IsRightWhenOneExpertTakesNearlyEveryRow) {
  Case spec = check::grouped(check::linear_case(AG_F16, 70, 24, 64, AG_Q4GSW, 32), 6, 2);
  spec.expert_ids = [](const Index& i) { return i.row == 33 ? 1 : 4; };
  check::Trial trial(device(), spec);
  for (const ag_tactic& tactic : each_way(trial.gemm())) {
    const ag::Plan plan(device(), trial.gemm(tactic.name));
    EXPECT_EQ(trial.run(plan).failure, "");
    const std::vector<std::byte> first = trial.output().bytes();
    EXPECT_TRUE(trial.output_of(plan).bytes() == first);
  }
}

TEST(GroupedProduct, GivesNotANumberForAnIdThatNamesNoExpert) {
  Case spec = check::grouped(check::linear_case(AG_F16, 4, 8, 16), 3, 1);
  spec.gemm.activation = AG_RELU;
  spec.expert_ids = [](const Index& i) { return std::array{0, -1, 3, 2}.at(i.row); };
  check::Trial trial(device(), spec);
  for (const ag_tactic& tactic : each_way(trial.gemm())) {
    check::HostMatrix out = trial.output_of(ag::Plan(device(), trial.gemm(tactic.name)));
    for (uint64_t row = 0; row < 4; ++row) {
      EXPECT_EQ(std::isnan(out.get({0, row, 7})), row == 1 || row == 2) << tactic.name;
    }
    EXPECT_TRUE(out.surroundings_intact());
  }
}

TEST(GroupedProduct, OnePlanServesFewerRows) {
  const Case spec = check::grouped(check::linear_case(AG_F32, 3, 8, 16), 3, 2);
  check::Trial trial(device(), spec);
  for (const char* tactic :
       {"tiled:t4x4x8:w2x2x1:none:p0:s1", "tiled:t4x4x8:w2x2x1:none:p0:s1:sorted"}) {
    ag_gemm gemm = trial.gemm(tactic);
    gemm.min_m = 3;
    gemm.m = 4;
    EXPECT_EQ(trial.run(ag::Plan(device(), gemm)).failure, "");
  }
}

}  // namespace
