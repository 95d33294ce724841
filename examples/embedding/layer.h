/* The part of embedding that is the same on Vulkan and WebGPU: y = x W^T, as two jobs to record. */
#ifndef LAYER_H
#define LAYER_H

#include <anygemm/anygemm.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 2, N = 2, K = 3 };
static const float kX[M][K] = {{1, 2, 3}, {4, 5, 6}};
static const float kW[N][K] = {{1, 0, 1}, {0, -1, 0}};

static void require(int success, const char* failure) {
  if (success) return;
  fprintf(stderr, "%s\n", failure);
  exit(1);
}

static void check(ag_status status) {
  if (status != AG_OK) require(0, ag_last_error());
}

typedef struct {
  ag_job* pack; /* Runs once, before the first product. */
  ag_job* multiply;
} Layer;

/* Compiles and binds, and submits nothing. It consumes the three handles. */
static Layer create_layer(ag_device* device, ag_buffer* x, ag_buffer* w, ag_buffer* y) {
  Layer layer;
  const ag_weights_desc desc = {
      .n = N, .k = K, .values = {.type = AG_F32, .row_stride = K, .column_stride = 1}};
  ag_weights* weights = NULL;
  check(ag_weights_create(device, &desc, &(ag_weights_sources){{w}}, &weights, &layer.pack));

  const ag_gemm gemm = ag_gemm_linear(AG_F32, M, weights);
  ag_plan* plan = NULL;
  check(ag_plan_create(device, &gemm, &plan));
  check(ag_plan_bind(plan, &(ag_args){.a = {x}, .out = {y}, .weights = weights}, &layer.multiply));

  /* The jobs keep alive what they need. */
  ag_plan_destroy(plan);
  ag_weights_destroy(weights);
  ag_buffer_destroy(x);
  ag_buffer_destroy(w);
  ag_buffer_destroy(y);
  return layer;
}

static void destroy_layer(Layer layer) {
  ag_job_destroy(layer.pack);
  ag_job_destroy(layer.multiply);
}

static void print_result(const float* y) { printf("%g %g\n%g %g\n", y[0], y[1], y[2], y[3]); }

#endif
