#include "device/products.h"

namespace {

using testing::HasSubstr;

ag::Device open_with(const std::string& blob, ag_device_options options = minimal_options()) {
  options.cache = blob.data();
  options.cache_size = blob.size();
  return ag::Device(options);
}

std::string choice(const ag::Device& device, uint64_t m) {
  check::Trial trial(device, dense_case(AG_F32, m, 64, 64));
  const check::Verdict verdict = trial.run();
  EXPECT_EQ(verdict.failure, "");
  return verdict.tactic.name;
}

TEST(Cache, CarriesWinnersOverUnlessItIsDamagedOrForeign) {
  const ag::Device tuned(minimal_options());
  const std::string usual = choice(tuned, 40);
  ag_gemm gemm = ag_gemm_dense(AG_F32, 40, 64, 64);
  const ag_tactic unusual = tuned.tactics(gemm).back();
  gemm.tactic = unusual.name;
  tuned.prefer(gemm);
  EXPECT_EQ(choice(tuned, 40), unusual.name);
  const std::string blob = tuned.export_cache();

  const ag::Device restored = open_with(blob);
  EXPECT_EQ(restored.notice(), "");
  EXPECT_EQ(choice(restored, 41), unusual.name);  // It is of the same size class.
  EXPECT_THAT(open_with(blob, test_options()).notice(), HasSubstr("it is not for"));

  check::Random random(1);
  for (int i = 0; i < 6; ++i) {
    std::string damaged = blob;
    const size_t at = random.next() % blob.size();
    damaged[at] = static_cast<char>(~damaged[at]);
    if (i % 2 == 0) damaged.resize(at);
    const ag::Device device = open_with(damaged);
    EXPECT_THAT(device.notice(), HasSubstr("it is damaged"));
    EXPECT_EQ(choice(device, 40), usual);
  }
}

}  // namespace
