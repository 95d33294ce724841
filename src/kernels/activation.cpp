#include "kernels/activation.h"

#include <numbers>

#include "shader/builder.h"

namespace anygemm {

using namespace shader;

namespace {

/// x * sigmoid(gate). The clamp keeps the divisor where GPUs still divide accurately.
Value gated(const Value& x, const Value& gate) {
  return select(gate < -80.0F, 0.0F, x / (1.0F + exp(0.0F - gate)));
}

/// The normal distribution's CDF. Shaders have no erf, so this is formula 7.1.26 of Abramowitz
/// and Stegun, good to 1.5e-7, taken from the near tail so that nothing cancels.
Value normal_cdf(const Value& x) {
  const Value z = let("z", abs(x) * (1 / std::numbers::sqrt2_v<float>));
  const Value t = let("t", 1.0F / fma(z, 0.3275911F, 1.0F));
  Value series = 1.061405429F;
  for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = fma(series, t, term);
  }
  const Value tail = let("tail", 0.5F * series * t * exp(0.0F - z * z));
  return select(x < 0.0F, tail, 1.0F - tail);
}

}  // namespace

Value activate(Activation activation, const Value& x) {
  switch (activation) {
    case Activation::Relu: return select(x < 0.0F, 0.0F, x);  // max() could swallow a NaN.
    case Activation::Gelu: return x * normal_cdf(x);
    case Activation::GeluTanh:
      // (1 + tanh(u)) / 2 is sigmoid(2u), and some drivers' tanh overflows to NaN.
      return gated(x, let("gate", 1.5957691216F * x * fma(x * x, 0.044715F, 1.0F)));
    case Activation::Silu: return gated(x, x);
    default: return x;
  }
}

}  // namespace anygemm
