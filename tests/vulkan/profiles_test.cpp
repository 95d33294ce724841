// Each profile's kernels on the real device, in the profile's own matrix shapes.
#include "check/sweep.h"
#include "device/products.h"

namespace {

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  while (const char* name = ag_profile_name(names.size())) names.emplace_back(name);
  return names;
}

class UnderProfile : public testing::TestWithParam<std::string> {};

TEST_P(UnderProfile, RandomProductsAreRight) {
  const ag::Device lowered(test_options(GetParam().c_str()));
  EXPECT_EQ(lowered.notice(), "");
  const std::vector<std::string> names = profile_names();
  const uint64_t seed = std::ranges::find(names, GetParam()) - names.begin();
  for (const auto family :
       {check::Family::Float, check::Family::WeightOnly, check::Family::Integer}) {
    const bool matrices = check::is_usable(AG_ROUTE_MATRIX, family, lowered.info());
    EXPECT_THAT(check::sweep(lowered, family, matrices ? AG_ROUTE_MATRIX : AG_ROUTE_TILED,
                             50'000 + seed, 1),
                testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, UnderProfile, testing::ValuesIn(profile_names()));

TEST(Profile, BringsItsOwnMatrixShape) {
  const ag_device_info info = ag::Device(test_options("nvidia-ada")).info();
  ASSERT_EQ(info.matrix_unit_count, 3);
  EXPECT_EQ(info.matrix_units[2].k, 32);
}

}  // namespace
