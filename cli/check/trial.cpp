#include "check/trial.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

namespace check {
namespace {

ag_matrix if_given(const ag_gemm& gemm, const ag_matrix& per_row) {
  return gemm.quantize == AG_QUANTIZE_GIVEN_ROWS ? per_row : ag_matrix{};
}

}  // namespace

Trial::Trial(const ag::Device& device, Case spec)
    : device_(device),
      case_(std::move(spec)),
      random_(case_.seed),
      a_(input(case_.gemm.a, case_.gemm.m, case_.gemm.k, case_.a)),
      b_(input(case_.weights ? ag_matrix{} : case_.gemm.b, case_.gemm.k, case_.gemm.n, case_.b)),
      c_(input(
          case_.gemm.c, case_.gemm.m, case_.gemm.n,
          case_.gemm.beta != 0 ? case_.c : [](const Index&) { return NAN; })),
      a_scales_(input(if_given(case_.gemm, case_.gemm.a_scales), case_.gemm.m, 1,
                      [&](const Index&) { return std::abs(random_.term()) / 64; })),
      a_zero_points_(input(if_given(case_.gemm, case_.gemm.a_zero_points), case_.gemm.m, 1,
                           [&](const Index&) { return std::round(100 * random_.term()); })),
      residual_(input(case_.gemm.residual, case_.gemm.m, case_.gemm.n, nullptr)),
      expert_ids_(input(case_.gemm.expert_ids, case_.gemm.m, 1, case_.expert_ids)),
      out_{case_.in_place ? c_.host : blank(case_.gemm.out, case_.gemm.m, case_.gemm.n)} {
  upload();
  if (!case_.weights) return;
  HostWeights& source = source_.emplace(*case_.weights, case_.margin, random_);
  if (case_.b) {
    source.values.fill([&](const Index& i) { return case_.b({i.batch, i.column, i.row}); });
  }
  if (case_.scales) source.scales.fill(case_.scales);
  for (const HostMatrix* tensor : {&source.values, &source.scales, &source.zero_points}) {
    source_buffers_.push_back(ag::Buffer::from(device, tensor->bytes()));
  }
  std::tie(weights_, packing_) = ag::Weights::with_job(device, *case_.weights, sources());
}

HostMatrix Trial::blank(const ag_matrix& layout, uint64_t rows, uint64_t columns) const {
  if (layout.type == AG_NONE) return {};
  return {layout, rows, columns, case_.batch(), case_.margin};
}

Trial::Input Trial::input(const ag_matrix& layout, uint64_t rows, uint64_t columns,
                          const Formula& formula) {
  HostMatrix matrix = blank(layout, rows, columns);
  if (formula) {
    matrix.fill(formula);
  } else if (matrix.size() > 0) {
    matrix.fill(random_);
  }
  return {std::move(matrix)};
}

void Trial::upload() {
  const std::array inputs{&a_,        &b_,         &out_, &c_, &a_scales_, &a_zero_points_,
                          &residual_, &expert_ids_};
  uint64_t end = 0;
  for (Input* input : inputs) {
    const uint64_t size = input->host.bytes().size();
    if (case_.in_arena) {
      input->offset = std::exchange(end, end + (size + 15) / 16 * 16);
    } else {
      buffers_.emplace_back(device_, size);
    }
  }
  if (case_.in_arena) buffers_.emplace_back(device_, end);
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i]->buffer = buffers_[case_.in_arena ? 0 : i].get();
    if (inputs[i] != &out_) write(*inputs[i]);
  }
}

void Trial::write(const Input& input) {
  const std::vector<std::byte>& bytes = input.host.bytes();
  ag::check(ag_buffer_write(input.buffer, input.offset, bytes.data(), bytes.size()));
}

std::vector<std::byte> Trial::read(const Input& input) {
  std::vector<std::byte> bytes(input.host.bytes().size());
  ag::check(ag_buffer_read(input.buffer, input.offset, bytes.data(), bytes.size()));
  return bytes;
}

ag_gemm Trial::gemm(const char* tactic) const {
  ag_gemm gemm = case_.gemm;
  gemm.weights = weights_ ? weights_->get() : nullptr;
  gemm.tactic = tactic;
  return gemm;
}

ag_weights_sources Trial::sources() const {
  return {source_buffers_[0].slice(), source_buffers_[1].slice(), source_buffers_[2].slice()};
}

ag::Weights Trial::pack() const { return {device_, case_.weights.value(), sources()}; }

uint64_t Trial::weight_bytes_read() const {
  const uint64_t experts = case_.experts();
  return weights_->size() / experts *
         (case_.is_grouped() ? std::min(expert_ids_.host.size(), experts) : experts);
}

ag::Job Trial::bind(const ag::Plan& plan, const ag::Weights* weights) const {
  if (packing_) std::exchange(packing_, std::nullopt)->run();
  return plan.bind({.m = case_.gemm.m,
                    .a = a_.slice(),
                    .b = b_.slice(),
                    .c = (case_.in_place ? out_ : c_).slice(),
                    .out = out_.slice(),
                    .weights = weights != nullptr ? weights->get() : gemm().weights,
                    .a_scales = a_scales_.slice(),
                    .a_zero_points = a_zero_points_.slice(),
                    .residual = residual_.slice(),
                    .expert_ids = expert_ids_.slice()});
}

const HostMatrix& Trial::output_of(const ag::Plan& plan) {
  write(out_);
  bind(plan).run();
  result_ = out_.host;
  result_.bytes() = read(out_);
  return result_;
}

Verdict Trial::run(const ag::Plan& plan, std::optional<uint64_t> samples) {
  Verdict verdict = judge(output_of(plan), plan.info().tactic.route, samples);
  for (const Input* neighbour : {&b_, &c_}) {
    if (case_.in_arena && read(*neighbour) != neighbour->host.bytes()) {
      verdict.failure = "an input was overwritten";
    }
  }
  verdict.tactic = plan.info().tactic;
  if (!verdict.failure.empty()) {
    verdict.failure += fmt::format(", with {} on {}", verdict.tactic.name, case_.describe());
  }
  return verdict;
}

Verdict Trial::run() { return run(ag::Plan(device_, gemm())); }

Line Trial::a_row(const Index& index) const {
  const Index first{index.batch, index.row, 0};
  const std::vector<double> row = a_.host.row(first);
  ag_affine affine = case_.gemm.a_affine;
  if (case_.gemm.quantize == AG_QUANTIZE_PER_ROW) affine = fit_row(row);
  if (case_.gemm.quantize == AG_QUANTIZE_GIVEN_ROWS) {
    affine = {static_cast<float>(a_scales_.host.get(first)),
              static_cast<int32_t>(a_zero_points_.host.get(first))};
  }
  return meaning_of(case_.gemm, row, affine);
}

uint64_t Trial::b_matrix(const Index& index) const {
  if (!source_) return index.batch;
  const uint64_t packed =
      case_.is_grouped() ? static_cast<uint64_t>(expert_ids_.host.get({index.batch, index.row, 0}))
                         : batch_offset(case_.batch(), case_.gemm.b, index.batch);
  return case_.is_gated() ? 2 * packed : packed;
}

Line Trial::b_column(uint64_t matrix, uint64_t column) const {
  const ag_gemm& gemm = case_.gemm;
  Line line;
  for (uint64_t k = 0; k < gemm.k; ++k) {
    Number number;
    if (source_) {
      number =
          source_->at(gemm.backward != 0 ? Index{matrix, k, column} : Index{matrix, column, k});
    } else {
      number.value = b_.host.get({matrix, k, column});
      number.size = std::abs(number.value);
    }
    line.push_back({(number.value - gemm.b_affine.zero_point) * gemm.b_affine.scale,
                    number.size * gemm.b_affine.scale});
  }
  return line;
}

Verdict Trial::judge(const HostMatrix& output, ag_route route,
                     std::optional<uint64_t> samples) const {
  const uint64_t count = std::min(output.size(), samples.value_or(output.size()));
  Random random(case_.seed);
  std::map<std::pair<uint64_t, uint64_t>, Line> rows;
  std::map<std::pair<uint64_t, uint64_t>, Line> columns;
  double errors = 0;
  double sizes = 0;
  for (uint64_t i = 0; i < count; ++i) {
    // Samples start with the last element, where tails go wrong.
    const bool sampled = count < output.size() && i > 0;
    const Index at =
        output.index_at(sampled ? random.next() % output.size() : output.size() - 1 - i);
    Line& a = rows[{at.batch, at.row}];
    if (a.empty()) a = a_row(at);
    const auto column = [&](uint64_t matrix) -> const Line& {
      Line& line = columns[{matrix, at.column}];
      if (line.empty()) line = b_column(matrix, at.column);
      return line;
    };
    const auto element = [&](const Input& input) {
      return input.host.size() > 0 ? input.host.get(at) : 0;
    };
    const uint64_t matrix = b_matrix(at);
    const Expected expected =
        expect(case_, route,
               {a, column(matrix), column(matrix + (case_.is_gated() ? 1 : 0)), element(c_),
                element(residual_)});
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
