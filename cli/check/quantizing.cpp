#include "check/quantizing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "check/numbers.h"

namespace check {
namespace {

double scale_at(const ag_weights_desc& desc, const HostWeights& weights, const Index& index) {
  return weights.scales.get(
      {index.batch, desc.group_size > 0 ? index.column / desc.group_size : 0, index.row});
}

}  // namespace

QuantizingTrial::QuantizingTrial(const ag::Device& device, const ag_weights_desc& desc,
                                 bool keep_scales, uint64_t seed)
    : desc_(desc),
      keep_scales_(keep_scales),
      random_(seed),
      weights_(desc, 64, random_),
      floats_(random_floats()),
      values_(ag::Buffer::from(device, weights_.values.bytes())),
      scales_(ag::Buffer::from(device, weights_.scales.bytes())),
      job_(ag::quantize_job(
          device, {floats_.layout(), ag::Buffer::from(device, floats_.bytes()).slice(), desc,
                   values_.slice(), scales_.slice(), keep_scales ? 1U : 0U})) {}

/// Half of them lie at a tie between two codes, or an ulp away.
HostMatrix QuantizingTrial::random_floats() {
  HostMatrix floats({AG_F32, 0, desc_.k, 1, {desc_.n * desc_.k}}, desc_.n, desc_.k, {desc_.count},
                    0);
  floats.fill([&](const Index& index) {
    const double steps =
        random_.one_in(2) ? 9 * random_.term() : static_cast<double>(random_.between(0, 19)) - 9.5;
    return steps * scale_at(desc_, weights_, index) *
           (1 + ulp(AG_F32) * random_.pick<double>({-1, 0, 1}));
  });
  return floats;
}

std::string QuantizingTrial::run() {
  job_.run();
  weights_.values.bytes() = values_.read<std::byte>(weights_.values.bytes().size());
  weights_.scales.bytes() = scales_.read<std::byte>(weights_.scales.bytes().size());
  const float top = desc_.scheme == AG_Q4GSW ? 7 : 127;
  for (uint64_t position = 0; position < floats_.size(); ++position) {
    const Index at = floats_.index_at(position);
    const double scale = scale_at(desc_, weights_, at);
    const float nearest =
        std::nearbyint(static_cast<float>(floats_.get(at)) / static_cast<float>(scale));
    const float code = std::clamp(nearest, -top - 1, top);
    const double found = weights_.at(at).value;
    if (found != code * scale || (!keep_scales_ && code != nearest)) {
      return fmt::format("{} turned {} at [{}, {}] into {}, with scale {}",
                         ag_scheme_name(desc_.scheme), floats_.get(at), at.row, at.column, found,
                         scale);
    }
  }
  const bool intact =
      weights_.values.surroundings_intact() && weights_.scales.surroundings_intact();
  return intact ? "" : "bytes outside the tensors were overwritten";
}

}  // namespace check
