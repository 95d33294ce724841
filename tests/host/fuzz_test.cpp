// Spoilt descriptors and files. Each must give a result or an error of the caller's making.
#include <gmock/gmock.h>

#include <cstring>

#include "check/random_case.h"
#include "core/archive.h"

namespace {

using check::Random;

uint64_t awkward_number(Random& random) {
  if (random.one_in(3)) return random.between(0, 40);
  return (uint64_t{1} << random.between(0, 63)) + random.between(0, 2) - 1;
}

/// Overwrites a few of a struct's fields, and returns it.
template <class Struct>
Struct spoilt(Struct value, Random& random) {
  for (uint64_t i = random.between(0, 3); i > 0; --i) {
    const uint64_t number = awkward_number(random);
    const size_t size = random.one_in(2) ? 4 : 8;
    std::memcpy(reinterpret_cast<char*>(&value) + random.next() % (sizeof(value) / size) * size,
                &number, size);
  }
  return value;
}

template <class Call>
bool succeeds(const Call& call) {
  try {
    call();
    return true;
  } catch (const ag::Error& error) {
    EXPECT_NE(error.status(), AG_INTERNAL_ERROR) << error.what();
    return false;
  }
}

TEST(Fuzz, Descriptors) {
  const std::array devices{ag::Device::on_paper({.profile = "adreno-750"}),
                           ag::Device::on_paper({.profile = "apple-dawn"})};
  int bound = 0;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const ag::Device& device = devices[seed % 2];
    const check::Case spec = check::random_case(seed, static_cast<check::Family>(seed % 3),
                                                AG_ROUTE_AUTO, device.info());
    SCOPED_TRACE(spec.describe());
    std::vector<ag::Buffer> buffers;
    const auto slice = [&] {
      return buffers.emplace_back(device, 1 << 27)
          .slice(random.one_in(30) ? awkward_number(random) : 0);
    };
    bound += succeeds([&] {
      ag_gemm gemm = spoilt(spec.gemm, random);
      std::optional<ag::Weights> weights;
      if (spec.weights) {
        const ag_weights_desc desc =
            random.one_in(3) ? spoilt(*spec.weights, random) : *spec.weights;
        succeeds([&] {
          ag::quantize_job(device, {spoilt(gemm.a, random), slice(), desc, slice(), slice()});
        });
        weights = ag::Weights::with_job(device, desc, {slice(), slice(), slice()}).first;
      }
      gemm.weights = weights ? weights->get() : nullptr;
      gemm.tactic = nullptr;
      const ag::Plan plan(device, gemm);
      plan.bind({awkward_number(random),
                 slice(),
                 slice(),
                 slice(),
                 slice(),
                 gemm.weights,
                 {},
                 slice(),
                 slice(),
                 slice(),
                 slice()});
    });
  }
  EXPECT_GT(bound, 500);
}

TEST(Fuzz, TacticNames) {
  const ag::Device device = ag::Device::on_paper({.profile = "nvidia-ada"});
  ag_gemm gemm = ag_gemm_dense(AG_F16, 200, 200, 200);
  const std::vector<ag_tactic> tactics = device.tactics(gemm);
  Random random(1);
  int planned = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string name = random.pick(tactics).name;
    constexpr std::string_view kLetters = "0123456789:xab-";
    name.replace(random.next() % name.size(), random.between(0, 1), 1,
                 kLetters[random.next() % kLetters.size()]);
    SCOPED_TRACE(name);
    gemm.tactic = name.c_str();
    planned += succeeds([&] { ag::Plan(device, gemm); });
  }
  EXPECT_GT(planned, 10);
}

/// Damages one item at some depth of an archive, and keeps every checksum right.
std::string forged(const std::string& bytes, Random& random, int depth) {
  std::vector<std::string> items = anygemm::unarchive(bytes);
  if (items.empty()) return anygemm::archive({"?"});
  // The outer archive ends with the device's identity.
  std::string& item = items[random.next() % (items.size() - (depth == 0 ? 1 : 0))];
  if (depth == 0 && !random.one_in(4)) {
    item = forged(item, random, 1);
  } else {
    item.replace(random.next() % (item.size() + 1), random.between(0, 9), 1,
                 static_cast<char>(random.next()));
  }
  return anygemm::archive(items);
}

TEST(Fuzz, Caches) {
  const ag::Device tuned = ag::Device::on_paper({.profile = "nvidia-ada"});
  ag_gemm gemm = ag_gemm_dense(AG_F32, 50, 50, 50);
  const ag_tactic last = tuned.tactics(gemm).back();
  gemm.tactic = last.name;
  tuned.prefer(gemm);
  gemm.tactic = nullptr;

  Random random(1);
  int noticed = 0;
  for (int i = 0; i < 300; ++i) {
    const std::string blob = forged(tuned.export_cache(), random, 0);
    const ag::Device device = ag::Device::on_paper(
        {.profile = "nvidia-ada", .cache = blob.data(), .cache_size = blob.size()});
    noticed += device.notice().empty() ? 0 : 1;
    EXPECT_EQ(device.tactics(gemm).size(), tuned.tactics(gemm).size());
  }
  EXPECT_GT(noticed, 50);
}

}  // namespace
