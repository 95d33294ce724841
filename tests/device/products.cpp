#include "device/products.h"

ag_device_options test_options(const char* profile) {
  return {.backend = tested_backend(), .profile = profile};
}

ag_device_options minimal_options() {
  return test_options(tested_backend() == AG_VULKAN ? "vulkan-minimum" : "webgpu-default");
}

std::vector<ag_route> routes() {
  std::vector<ag_route> all{AG_ROUTE_TILED, AG_ROUTE_SKINNY};
  if (has_matrices()) all.push_back(AG_ROUTE_MATRIX);
  return all;
}

const ag::Device& device() {
  // Never destroyed: by then the validation layer's own statics may be gone.
  static const auto* shared = new ag::Device(test_options());
  return *shared;
}

check::Formula always(double value) {
  return [value](const check::Index&) { return value; };
}

check::Case dense_case(ag_type type, uint64_t m, uint64_t n, uint64_t k) {
  return {ag_gemm_dense(type, m, n, k)};
}

check::Case uniform_q4_case(uint64_t m, uint64_t n, uint64_t k, int code) {
  check::Case spec = check::linear_case(AG_F16, m, n, k, AG_Q4GSW, 32);
  spec.gemm.out.type = AG_F32;
  spec.b = always(code * 0x11);
  spec.scales = always(1);
  return spec;
}

void expect_output(const check::Trial& trial, const check::Formula& expected) {
  const check::HostMatrix& output = trial.output();
  for (uint64_t position = 0; position < output.size(); ++position) {
    const check::Index at = output.index_at(position);
    ASSERT_EQ(output.get(at), expected(at))
        << "at [" << at.batch << "][" << at.row << ", " << at.column << "]";
  }
}

void expect_exactly(check::Case spec, const check::Formula& expected) {
  for (const ag_route route : routes()) {
    if (route == AG_ROUTE_MATRIX && spec.gemm.a.type == AG_F32 && !spec.is_integer()) continue;
    SCOPED_TRACE(ag_route_name(route));
    spec.gemm.route = route;
    check::Trial trial(device(), spec);
    EXPECT_EQ(trial.run(ag::Plan(device(), trial.gemm()), 64).failure, "");
    expect_output(trial, expected);
  }
}

void expect_error(ag_status status, const std::string& words, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "no error, where '" << words << "' was expected";
  } catch (const ag::Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(words));
  }
}
