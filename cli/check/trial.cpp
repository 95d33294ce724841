#include "check/trial.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "check/reference.h"

namespace check {
namespace {

HostMatrix filled(HostMatrix matrix, const Formula& formula, Random& random) {
  if (formula) {
    matrix.fill(formula);
  } else {
    matrix.fill(random);
  }
  return matrix;
}

HostMatrix make_b(const Case& spec, Random& random) {
  const ag_gemm& gemm = spec.gemm;
  if (!spec.weights)
    return filled({gemm.b, gemm.k, gemm.n, spec.batch(), spec.margin}, spec.b, random);
  const Formula transposed = [&](const Index& i) { return spec.b({i.batch, i.column, i.row}); };
  return filled({spec.weights->values, gemm.n, gemm.k, {spec.weights->count}, spec.margin},
                spec.b ? transposed : nullptr, random);
}

HostMatrix make_c(const Case& spec, Random& random) {
  const ag_gemm& gemm = spec.gemm;
  if (gemm.c.type == AG_NONE) return {};
  const HostMatrix poisoned(gemm.c, gemm.m, gemm.n, spec.batch(), spec.margin);
  return gemm.beta == 0 ? poisoned : filled(poisoned, spec.c, random);
}

}  // namespace

Trial::Trial(const ag::Device& device, Case spec)
    : device_(device),
      case_(std::move(spec)),
      random_(case_.seed),
      a_(filled({case_.gemm.a, case_.gemm.m, case_.gemm.k, case_.batch(), case_.margin}, case_.a,
                random_)),
      b_(make_b(case_, random_)),
      c_(make_c(case_, random_)),
      blank_(case_.in_place ? c_
                            : HostMatrix(case_.gemm.out, case_.gemm.m, case_.gemm.n, case_.batch(),
                                         case_.margin)),
      a_buffer_(ag::Buffer::from(device, a_.bytes())),
      b_buffer_(ag::Buffer::from(device, b_.bytes())),
      c_buffer_(ag::Buffer::from(device, c_.bytes())),
      out_buffer_(device, blank_.bytes().size()) {
  if (case_.weights) weights_ = pack();
}

ag_gemm Trial::gemm(const char* tactic) const {
  ag_gemm gemm = case_.gemm;
  gemm.weights = weights_ ? weights_->get() : nullptr;
  gemm.tactic = tactic;
  return gemm;
}

ag::Weights Trial::pack() const { return {device_, case_.weights.value(), {b_buffer_.slice()}}; }

ag::Job Trial::bind(const ag::Plan& plan, const ag::Weights* weights) const {
  return plan.bind({.m = case_.gemm.m,
                    .a = a_buffer_.slice(),
                    .b = b_buffer_.slice(),
                    .c = (case_.in_place ? out_buffer_ : c_buffer_).slice(),
                    .out = out_buffer_.slice(),
                    .weights = weights != nullptr ? weights->get() : gemm().weights});
}

Verdict Trial::run(const ag::Plan& plan, std::optional<uint64_t> samples) {
  out_buffer_.write(blank_.bytes());
  bind(plan).run();
  result_ = blank_;
  result_.bytes() = out_buffer_.read<std::byte>(blank_.bytes().size());
  Verdict verdict = judge(result_, samples);
  verdict.tactic = plan.info().tactic;
  if (!verdict.failure.empty()) {
    verdict.failure += fmt::format(", with {} on {}", verdict.tactic.name, case_.describe());
  }
  return verdict;
}

Verdict Trial::run() {
  return run(ag::Plan(device_, gemm(case_.tactic.empty() ? nullptr : case_.tactic.c_str())));
}

std::vector<double> Trial::b_column(const Index& index) const {
  if (!case_.weights) return b_.line({index.batch, 0, index.column}, false);
  return b_.line({batch_offset(case_.batch(), case_.gemm.b, index.batch), index.column, 0}, true);
}

Verdict Trial::judge(const HostMatrix& output, std::optional<uint64_t> samples) const {
  const uint64_t count = std::min(output.size(), samples.value_or(output.size()));
  Random random(case_.seed);
  std::map<std::pair<uint64_t, uint64_t>, std::vector<double>> rows;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<double>> columns;
  double errors = 0;
  double sizes = 0;
  for (uint64_t i = 0; i < count; ++i) {
    // Samples start with the last element, where tails go wrong.
    const bool sampled = count < output.size() && i > 0;
    const Index at =
        output.index_at(sampled ? random.next() % output.size() : output.size() - 1 - i);
    std::vector<double>& a = rows[{at.batch, at.row}];
    std::vector<double>& b = columns[{at.batch, at.column}];
    if (a.empty()) a = a_.line({at.batch, at.row, 0}, true);
    if (b.empty()) b = b_column(at);

    const Expected expected =
        expect(case_.gemm, b_.layout().type, a, b, c_.size() > 0 ? c_.get(at) : 0);
    const double error = std::abs(output.get(at) - expected.value);
    if (!(error <= expected.tolerance)) {
      return {fmt::format("out[{}][{}, {}] is {}, not {} +- {:.2g}", at.batch, at.row, at.column,
                          output.get(at), expected.value, expected.tolerance)};
    }
    errors += error * error;
    sizes += expected.value * expected.value;
  }
  if (!output.surroundings_intact()) return {"bytes outside the output were overwritten"};
  return {.relative_error = sizes > 0 ? std::sqrt(errors / sizes) : 0};
}

}  // namespace check
