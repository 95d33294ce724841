/* y = relu(x W^T + bias) through the C ABI, on a device of the library's own. */
#include <anygemm/anygemm.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ag_status status) {
  if (status == AG_OK) return;
  fprintf(stderr, "%s\n", ag_last_error());
  exit(1);
}

static ag_buffer* upload(ag_device* device, const void* data, size_t size) {
  ag_buffer* buffer = NULL;
  check(ag_buffer_create(device, size, &buffer));
  check(ag_buffer_write(buffer, 0, data, size));
  return buffer;
}

int main(void) {
  enum { M = 2, N = 2, K = 3 };
  const float x[M][K] = {{1, 2, 3}, {4, 5, 6}};
  const float w[N][K] = {{1, 0, 1}, {0, -1, 0}};
  const float bias[N] = {0.5F, 3};
  float y[M][N] = {{0}};

  ag_device* device = NULL;
  check(ag_device_create(NULL, &device));
  ag_buffer* x_buffer = upload(device, x, sizeof x);
  ag_buffer* w_buffer = upload(device, w, sizeof w);
  ag_buffer* bias_buffer = upload(device, bias, sizeof bias);
  ag_buffer* y_buffer = upload(device, y, sizeof y);

  /* Pack the weights once. */
  const ag_weights_desc desc = {
      .n = N, .k = K, .values = {.type = AG_F32, .row_stride = K, .column_stride = 1}};
  const ag_weights_sources sources = {.values = {w_buffer}};
  ag_weights* weights = NULL;
  check(ag_weights_create(device, &desc, &sources, &weights, NULL));
  ag_buffer_destroy(w_buffer);

  /* Plan once. A row stride of 0 repeats the bias on every row. */
  ag_gemm gemm = ag_gemm_linear(AG_F32, M, weights);
  gemm.c = (ag_matrix){.type = AG_F32, .row_stride = 0, .column_stride = 1};
  gemm.activation = AG_RELU;
  ag_plan* plan = NULL;
  check(ag_plan_create(device, &gemm, &plan));

  /* Bind, and run as often as needed. */
  const ag_args args = {.a = {x_buffer}, .c = {bias_buffer}, .out = {y_buffer}, .weights = weights};
  ag_job* job = NULL;
  check(ag_plan_bind(plan, &args, &job));
  check(ag_job_run(job));
  check(ag_buffer_read(y_buffer, 0, y, sizeof y));
  printf("%g %g\n%g %g\n", y[0][0], y[0][1], y[1][0], y[1][1]);

  ag_job_destroy(job);
  ag_plan_destroy(plan);
  ag_weights_destroy(weights);
  ag_buffer_destroy(x_buffer);
  ag_buffer_destroy(bias_buffer);
  ag_buffer_destroy(y_buffer);
  ag_device_destroy(device);
  return 0;
}
