// Seeded products of any shape, layout, type, scheme and epilogue, against the float64 reference.
#include "check/sweep.h"
#include "device/products.h"

namespace {

using check::Family;
using testing::IsEmpty;

const auto kFamilies = testing::Values(Family::Float, Family::WeightOnly, Family::Integer);

/// Seeds that `anygemm verify` does not reach by default.
uint64_t first_seed(Family family, ag_route route) {
  return 10'000 * route + 1000 * static_cast<uint64_t>(family);
}

class RandomProducts : public testing::TestWithParam<std::tuple<Family, ag_route>> {};

TEST_P(RandomProducts, MatchTheReference) {
  const auto [family, route] = GetParam();
  EXPECT_THAT(check::sweep(device(), family, route, first_seed(family, route), 22), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(EachRoute, RandomProducts,
                         testing::Combine(kFamilies, testing::ValuesIn(routes())));

class LeastDevice : public RandomProducts {};

TEST_P(LeastDevice, IsEnough) {
  const auto [family, route] = GetParam();
  const ag::Device minimal(minimal_options());
  EXPECT_THAT(check::sweep(minimal, family, route, first_seed(family, route) + 500, 11), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(WithoutMatrices, LeastDevice,
                         testing::Combine(kFamilies,
                                          testing::Values(AG_ROUTE_TILED, AG_ROUTE_SKINNY)));

TEST(RandomFloats, AreQuantisedExactly) {
  EXPECT_THAT(check::sweep_quantizing(device(), 1000, 16), IsEmpty());
}

TEST(Reference, NoticesOneDroppedTerm) {
  for (const ag_type type : {AG_F32, AG_F16, AG_BF16}) {
    for (const uint64_t k : {1, 77, 1200}) {
      check::Case spec = dense_case(type, 4, 4, k);
      check::Trial trial(device(), spec);
      ag_gemm gemm = spec.gemm;
      gemm.k = k - 1;
      EXPECT_THAT(trial.run(ag::Plan(device(), gemm)).failure, testing::HasSubstr(", not "));
      EXPECT_EQ(trial.run().failure, "");
    }
  }
}

}  // namespace
