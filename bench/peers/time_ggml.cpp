// Reads lines of "TYPE M N K", and prints the microseconds that ggml's Vulkan backend takes for
// each x W^T, with fp32 sums and the better of fp16 and fp32 activations.
#include <ggml-cpp.h>
#include <ggml-vulkan.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <random>
#include <vector>

namespace {

constexpr int kCalls = 256;
constexpr int64_t kFewRows = 64;
constexpr size_t kRotatedBytes = size_t{200} << 20;

struct Row {
  ggml_type weights;
  int64_t m, n, k;
};

/// Quantising is slow, so a few random rows are repeated.
std::vector<char> random_matrix(ggml_type type, int64_t rows, int64_t k) {
  constexpr int64_t kDistinct = 61;
  std::mt19937 generator(1);
  std::vector<float> floats(kDistinct * k);
  std::ranges::generate(floats,
                        [&] { return std::uniform_real_distribution<float>(-1, 1)(generator); });
  const size_t run = kDistinct * ggml_row_size(type, k);
  std::vector<char> bytes((rows / kDistinct + 1) * run);
  ggml_quantize_chunk(type, floats.data(), bytes.data(), 0, kDistinct, k, nullptr);
  for (size_t at = run; at < bytes.size(); at += run) std::copy_n(bytes.data(), run, &bytes[at]);
  return bytes;
}

double median_time(ggml_backend_t backend, ggml_cgraph* graph) {
  using Clock = std::chrono::steady_clock;
  ggml_backend_graph_compute(backend, graph);  // This compiles.
  // The first of these raise the GPU's clock again.
  std::vector<double> samples;
  for (const auto end = Clock::now() + std::chrono::milliseconds(100);
       samples.size() < 5 || Clock::now() < end;) {
    const auto start = Clock::now();
    ggml_backend_graph_compute(backend, graph);
    samples.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / ggml_graph_n_nodes(graph);
}

double time(ggml_backend_t backend, const Row& row, ggml_type activations) {
  const ggml_context_ptr context(ggml_init({size_t{16} << 20, nullptr, true}));
  const auto matrix = [&](ggml_type type, int64_t rows, int64_t columns) {
    return ggml_new_tensor_2d(context.get(), type, columns, rows);
  };
  const size_t copies =
      row.m > kFewRows ? 1 : kRotatedBytes / (row.n * ggml_row_size(row.weights, row.k)) + 1;
  std::vector<ggml_tensor*> weights(std::min<size_t>(copies, kCalls));
  for (ggml_tensor*& copy : weights) copy = matrix(row.weights, row.n, row.k);
  ggml_tensor* x = matrix(activations, row.m, row.k);
  ggml_tensor* y = matrix(GGML_TYPE_F32, row.m, row.n);
  const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(context.get(), backend));

  // One output makes ggml put a barrier after each call. A new tensor for x each time keeps it
  // from reusing its conversion of x.
  ggml_cgraph* graph = ggml_new_graph(context.get());
  const int64_t calls =
      std::clamp<int64_t>((int64_t{1} << 41) / (row.m * row.n * row.k), 4, kCalls);
  for (int64_t i = 0; i < calls; ++i) {
    ggml_tensor* input = matrix(activations, row.m, row.k);
    ggml_tensor* output = ggml_mul_mat(context.get(), weights[i % weights.size()], input);
    ggml_mul_mat_set_prec(output, GGML_PREC_F32);
    if (!ggml_backend_supports_op(backend, output)) return std::numeric_limits<double>::infinity();
    ggml_backend_tensor_alloc(buffer.get(), input, x->data);
    ggml_backend_tensor_alloc(buffer.get(), output, y->data);
    ggml_build_forward_expand(graph, output);
  }

  const std::vector<char> values = random_matrix(row.weights, row.n, row.k);
  for (ggml_tensor* copy : weights)
    ggml_backend_tensor_set(copy, values.data(), 0, ggml_nbytes(copy));
  ggml_backend_tensor_set(x, random_matrix(activations, row.m, row.k).data(), 0, ggml_nbytes(x));
  return median_time(backend, graph);
}

}  // namespace

int main() {
  const ggml_backend_ptr backend(ggml_backend_vk_init(0));
  Row row{};
  for (std::string name; std::cin >> name >> row.m >> row.n >> row.k;) {
    constexpr ggml_type kTypes[] = {GGML_TYPE_F32,  GGML_TYPE_F16,  GGML_TYPE_BF16,
                                    GGML_TYPE_Q4_0, GGML_TYPE_Q8_0, GGML_TYPE_Q4_K};
    const auto* type = std::ranges::find(kTypes, name, ggml_type_name);
    if (type == std::end(kTypes)) {
      std::cerr << "time_ggml: unknown type " << name << '\n';
      return 1;
    }
    row.weights = *type;
    double best = time(backend.get(), row, GGML_TYPE_F32);
    if (row.weights != GGML_TYPE_F32) {
      best = std::min(best, time(backend.get(), row,
                                 row.weights == GGML_TYPE_BF16 ? GGML_TYPE_BF16 : GGML_TYPE_F16));
    }
    std::cout << best << '\n';
  }
}
