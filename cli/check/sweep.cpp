#include "check/sweep.h"

#include <fmt/format.h>

#include "check/parallel.h"
#include "check/quantizing.h"

namespace check {
namespace {

template <class Check>
std::vector<std::string> failures_of(uint64_t first_seed, uint64_t count, const Check& check) {
  std::vector<std::string> failures(count);
  in_parallel(count, [&](size_t index) { failures[index] = check(first_seed + index); });
  std::erase(failures, "");
  return failures;
}

}  // namespace

std::vector<std::string> sweep(const ag::Device& device, Family family, ag_route route,
                               uint64_t first_seed, uint64_t count) {
  const ag_device_info info = device.info();
  std::vector<std::optional<Trial>> trials(count);
  std::vector<std::optional<ag::Plan>> plans(count);
  const auto each = [&](const std::function<std::string(uint64_t, const Case&)>& stage) {
    return failures_of(first_seed, count, [&](uint64_t seed) {
      const Case spec = random_case(seed, family, route, info);
      try {
        return stage(seed - first_seed, spec);
      } catch (const ag::Error& error) {
        return fmt::format("{}, on {}", error.what(), spec.describe());
      }
    });
  };
  // All compiling comes first, since some devices run nothing meanwhile.
  std::vector<std::string> failures = each([&](uint64_t i, const Case& spec) {
    const Trial& trial = trials[i].emplace(device, spec);
    const std::vector<ag_tactic> tactics = device.tactics(trial.gemm());
    const ag_tactic tactic = spec.seed % 2 == 0 ? tactics[0] : Random(spec.seed).pick(tactics);
    plans[i].emplace(device, trial.gemm(tactic.name));
    return "";
  });
  std::ranges::move(each([&](uint64_t i, const Case&) {
                      return plans[i] ? trials[i]->run(*plans[i]).failure : "";
                    }),
                    std::back_inserter(failures));
  return failures;
}

std::vector<std::string> sweep_quantizing(const ag::Device& device, uint64_t first_seed,
                                          uint64_t count) {
  return failures_of(first_seed, count, [&](uint64_t seed) {
    Random random(seed);
    const bool grouped = !random.one_in(3);
    const auto group = random.pick<uint64_t>({1, 3, 8, 32, 128});
    ag_weights_desc desc{.n = random.between(1, 70),
                         .k = group * random.between(1, 9),
                         .count = random.between(1, 2),
                         .scheme = grouped ? AG_Q4GSW : AG_Q8CSW,
                         .group_size = grouped ? group : 0,
                         .scales = {random.pick<ag_type>({AG_F32, AG_F16, AG_BF16})}};
    ag::describe(desc);
    return QuantizingTrial(device, desc, random.one_in(2), seed).run();
  });
}

}  // namespace check
