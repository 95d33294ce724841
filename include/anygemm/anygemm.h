/* anygemm: matrix multiplication for any GPU.
 *
 * A call goes through three steps:
 *   plan   ag_plan_create  chooses and compiles kernels for a product's shape and types;
 *   bind   ag_plan_bind    attaches buffers, and gives a job;
 *   run    ag_job_run      on the library's own device, or
 *          a call in anygemm/vulkan.h or anygemm/webgpu.h, into the caller's commands.
 *
 * Errors. A function that fails returns a status other than AG_OK, changes no buffer and no
 * output parameter, and leaves its reason in ag_last_error().
 *
 * Threads. Any function may be called from any thread, on the same objects too, except that an
 * object must not be destroyed while another thread passes it to a function.
 *
 * Lifetimes. Objects may be destroyed in any order: each keeps alive what it needs. Destroying
 * NULL does nothing.
 */
#ifndef ANYGEMM_ANYGEMM_H
#define ANYGEMM_ANYGEMM_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(ANYGEMM_BUILDING_SHARED)
#define AG_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define AG_API __attribute__((visibility("default")))
#else
#define AG_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ag_device ag_device;
typedef struct ag_buffer ag_buffer;
typedef struct ag_weights ag_weights;
typedef struct ag_plan ag_plan;
typedef struct ag_job ag_job;

/* ---- Errors ---- */

typedef uint32_t ag_status;
enum {
  AG_OK,
  AG_INVALID_ARGUMENT,
  AG_UNSUPPORTED, /* Well formed, but not possible on this device or on the forced route. */
  AG_NO_DEVICE,
  AG_OUT_OF_MEMORY,
  AG_DEVICE_LOST,
  AG_INTERNAL_ERROR
};

/* Why this thread's latest failed call failed. Valid until its next failure. */
AG_API const char* ag_last_error(void);
AG_API const char* ag_version(void);

/* ---- Types ---- */

typedef uint32_t ag_type;
enum { AG_NONE, AG_F32, AG_F16, AG_BF16, AG_I8, AG_U8, AG_I32 };

typedef uint32_t ag_route;
enum { AG_ROUTE_AUTO, AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY };

/* These give 0 and "none" for a value that is not listed above. */
AG_API size_t ag_type_size(ag_type type);
AG_API const char* ag_type_name(ag_type type);
AG_API const char* ag_route_name(ag_route route);
AG_API ag_status ag_route_from_name(const char* name, ag_route* route);

/* ---- Devices ---- */

typedef uint32_t ag_backend;
enum { AG_VULKAN, AG_WEBGPU };

typedef struct ag_device_options {
  ag_backend backend;
  uint32_t index;      /* In ag_list_devices' order, where real GPUs come first. */
  ag_route route;      /* Forced on each plan that forces no route or tactic itself. */
  const char* profile; /* Holds the device to one of ag_profile_name's, or NULL. */
  /* Compiled kernels and tuned tactics from earlier runs. Each may be NULL. */
  const char* cache_directory;
  const void* cache; /* From ag_device_export_cache. Read only while the device is made. */
  size_t cache_size;
  /* The most arithmetic operations in one step of a job, and in one submission of the library's
   * own. 0 chooses by the kind of device, so that no watchdog fires. */
  uint64_t work_budget;
} ag_device_options;

typedef uint32_t ag_device_kind;
enum { AG_DISCRETE_GPU, AG_INTEGRATED_GPU, AG_SOFTWARE_DEVICE };

typedef struct ag_matrix_unit {
  uint32_t m, n, k;
  ag_type input;
  ag_type sum;
  uint32_t direct; /* 1 if operands can skip shared memory, which calibration finds out. */
} ag_matrix_unit;

enum { AG_MAX_NAME = 320, AG_MAX_MATRIX_UNITS = 8 };

typedef struct ag_device_info {
  char name[AG_MAX_NAME];
  char driver[AG_MAX_NAME];
  ag_device_kind kind;
  uint32_t cores;
  uint32_t subgroup_size;
  uint32_t max_invocations;
  uint32_t max_shared_bytes;
  uint32_t max_bindings;
  uint64_t max_binding_bytes;
  uint64_t max_buffer_bytes;
  uint32_t float16;
  uint32_t integer_dot;
  uint32_t calibrated;
  uint32_t matrix_unit_count;
  ag_matrix_unit matrix_units[AG_MAX_MATRIX_UNITS];
  uint64_t kernels_compiled;
} ag_device_info;

/* The only call that reads ANYGEMM_BACKEND, _DEVICE, _ROUTE, _PROFILE and _CACHE. */
AG_API ag_status ag_device_options_from_environment(ag_device_options* options);

/* Fills up to `capacity` entries, and sets `count` to the number of devices. */
AG_API ag_status ag_list_devices(ag_backend backend, ag_device_info* infos, size_t capacity,
                                 size_t* count);

/* Opens and calibrates a device of the library's own. `options` may be NULL. */
AG_API ag_status ag_device_create(const ag_device_options* options, ag_device** device);
/* The profiles of device families, by index; NULL after the last. */
AG_API const char* ag_profile_name(size_t index);
/* A device that is only options.profile, with no GPU: it plans, explains and binds, and runs
 * nothing. */
AG_API ag_status ag_device_create_on_paper(const ag_device_options* options, ag_device** device);
AG_API void ag_device_destroy(ag_device* device);
AG_API ag_status ag_device_get_info(const ag_device* device, ag_device_info* info);
/* Says which caches were ignored and which routes failed; usually "". It is valid until this thread
 * calls this function again. */
AG_API const char* ag_device_notice(const ag_device* device);
/* Writes what is new to options.cache_directory, if there was one. Nothing else writes files. */
AG_API ag_status ag_device_save_cache(const ag_device* device);
/* The same as one blob, which is valid until this thread calls this function again. */
AG_API ag_status ag_device_export_cache(const ag_device* device, const void** data, size_t* size);
/* Waits for all jobs that were run. Own devices only. */
AG_API ag_status ag_device_finish(ag_device* device);

/* ---- Buffers ---- */

/* Its size is rounded up to a multiple of 4, and its contents are undefined. */
AG_API ag_status ag_buffer_create(ag_device* device, uint64_t size, ag_buffer** buffer);
AG_API void ag_buffer_destroy(ag_buffer* buffer);
/* These take their turn among jobs, and are done with `data` on return. Own devices only. */
AG_API ag_status ag_buffer_write(ag_buffer* buffer, uint64_t offset, const void* data, size_t size);
AG_API ag_status ag_buffer_read(const ag_buffer* buffer, uint64_t offset, void* data, size_t size);

/* A buffer from a byte offset on. The offset is a multiple of 16; ag_matrix has a finer one.
 * Kernels move 4-byte words, so the buffer must hold the whole word of the last element. */
typedef struct ag_slice {
  const ag_buffer* buffer;
  uint64_t offset;
} ag_slice;

/* ---- Matrices ---- */

enum { AG_MAX_BATCH_RANK = 6 };

/* In an image, element [i..., row, column] is component column % 4 of the texel at
 * (column / 4, row, sum(i * batch_stride)). The rest of an output's last texel is set to 0. */
typedef uint32_t ag_storage;
enum { AG_BUFFER, AG_IMAGE_2D, AG_IMAGE_3D };

/* In a buffer, element [i..., row, column] lies at
 *   offset + sum(i * batch_stride) + row * row_stride + column * column_stride,
 * counted in elements. Swapping the two strides transposes, and a stride of 0 broadcasts. */
typedef struct ag_matrix {
  ag_type type;
  uint64_t offset;
  uint64_t row_stride;
  uint64_t column_stride;
  uint64_t batch_stride[AG_MAX_BATCH_RANK];
  ag_storage storage; /* On Vulkan, a product's a, b, residual and out may be images. */
} ag_matrix;

/* ---- Packed weights ---- */

/* How a caller holds constant weights W[n, k]. docs/formats.md has the bytes of each. */
typedef uint32_t ag_scheme;
enum {
  AG_PLAIN, /* Floats, or i8 or u8 with no scales. */
  AG_Q4GSW, /* ExecuTorch's. */
  AG_Q8CSW,
  AG_QCS4W,
  AG_NBITS4, /* ONNX Runtime's MatMulNBits. */
  AG_NBITS8,
  AG_Q4_0, /* GGUF's. */
  AG_Q8_0,
  AG_Q4_K,
  AG_Q5_K,
  AG_Q6_K,
  AG_MXFP4
};

AG_API const char* ag_scheme_name(ag_scheme scheme);
AG_API ag_status ag_scheme_from_name(const char* name, ag_scheme* scheme);

/* `count` matrices of weights. Each tensor is a matrix of the shape that the scheme gives it, with
 * a row stride or a column stride of 1, and has type AG_NONE if there is no such tensor. */
typedef struct ag_weights_desc {
  uint64_t n, k;
  uint64_t count;   /* 0 means 1. They lie each tensor's batch_stride[0] apart. */
  ag_matrix values; /* Plain: [n, k]. For a [k, n] source: row_stride 1 and column_stride n. */
  ag_scheme scheme;
  uint64_t group_size; /* For q4gsw and MatMulNBits. */
  ag_matrix scales;
  ag_matrix zero_points;
  /* If 1, count is even, and each pair of matrices is a gate Wg and a Wu. They become one matrix of
   * weights, whose product is activation(alpha * a Wg^T) * (alpha * a Wu^T). */
  uint32_t gated;
  /* With AG_IMAGE_2D, they are packed into an image if the device has one that is large enough. */
  ag_storage storage;
} ag_weights_desc;

typedef struct ag_weights_sources {
  ag_slice values, scales, zero_points;
} ag_weights_sources;

typedef struct ag_shape {
  uint64_t rows, columns;
} ag_shape;

typedef struct ag_weights_shapes {
  ag_shape values, scales, zero_points;
} ag_weights_shapes;

/* Given the sizes, the scheme and the types of scales and zero points, fills in the rest of `desc`
 * for dense tensors. `shapes` may be NULL. */
AG_API ag_status ag_weights_describe(ag_weights_desc* desc, ag_weights_shapes* shapes);

/* Makes weights in the library's own layout. With `job` NULL, it packs them on the library's own
 * device. Otherwise it gives a job that must run before the weights are used. After that, the
 * sources are no longer needed. */
AG_API ag_status ag_weights_create(ag_device* device, const ag_weights_desc* desc,
                                   const ag_weights_sources* sources, ag_weights** weights,
                                   ag_job** job);
/* Packs new values of the same sizes and format in their place, so plans and jobs stay valid. */
AG_API ag_status ag_weights_update(ag_weights* weights, const ag_weights_desc* desc,
                                   const ag_weights_sources* sources, ag_job** job);
AG_API void ag_weights_destroy(ag_weights* weights);
/* The device memory that they take. */
AG_API uint64_t ag_weights_size(const ag_weights* weights);
AG_API ag_storage ag_weights_storage(const ag_weights* weights);

typedef struct ag_quantize_args {
  ag_matrix floats;     /* [n, k]. */
  ag_slice source;      /* Holds them. */
  ag_weights_desc desc; /* Of what to write: q4gsw or q8csw. */
  ag_slice values, scales;
  uint32_t keep_scales; /* If 1, the scales are read and not written: this is q4gsw_requant. */
} ag_quantize_args;

/* Rounds floats to a scheme's own tensors. `job` is as for ag_weights_create. */
AG_API ag_status ag_quantize(ag_device* device, const ag_quantize_args* args, ag_job** job);

/* ---- Plans ---- */

typedef uint32_t ag_activation;
enum { AG_IDENTITY, AG_RELU, AG_GELU, AG_GELU_TANH, AG_SILU };

/* Each flag allows less precision where that is faster. */
enum {
  AG_ALLOW_F16_OPERANDS = 1, /* f32 operands may be rounded to f16, to reach the matrix units. */
  AG_ALLOW_F16_SUMS = 2      /* Products of f16 may be summed in f16. */
};

/* A byte q stands for scale * (q - zero_point). */
typedef struct ag_affine {
  float scale;
  int32_t zero_point;
} ag_affine;

/* Whether a float a is first rounded to i8, and with which scale and zero point. */
typedef uint32_t ag_quantize_mode;
enum {
  AG_QUANTIZE_NONE,
  AG_QUANTIZE_FIXED,     /* With a_affine. */
  AG_QUANTIZE_PER_ROW,   /* With those that fit each row's range, found on the GPU. */
  AG_QUANTIZE_GIVEN_ROWS /* With a_scales and a_zero_points. */
};

/* out = activation(alpha * a b + beta * c) + residual, for each matrix of a batch. Start from
 * ag_gemm_dense() or ag_gemm_linear(). */
typedef struct ag_gemm {
  uint64_t m, n, k;
  uint64_t min_m; /* If not 0, the plan serves any number of rows from min_m to m. */
  uint32_t batch_rank;
  uint64_t batch[AG_MAX_BATCH_RANK];

  ag_matrix a; /* [m, k]. Its row stride or its column stride is 1. */
  ag_matrix b; /* [k, n], likewise. With weights, only batch_stride is read, in whole matrices. */
  const ag_weights* weights; /* If not NULL, b is W transposed, for any weights like these. */
  ag_matrix c;               /* [m, n], or type AG_NONE. It is not read if beta is 0. */
  ag_matrix out;             /* [m, n]. It may be c or the residual, and overlaps nothing else. */

  float alpha, beta;
  ag_activation activation;
  uint32_t flags;

  uint32_t backward; /* If 1, b is the weights' W itself, not its transpose. */

  /* If a is i8 or u8, or is quantised, then b must be integers or quantised weights. out may then
   * be a float, i8 or u8, or i32 for the exact sums. */
  ag_quantize_mode quantize;
  ag_affine a_affine, b_affine, out_affine;
  ag_matrix a_scales, a_zero_points; /* [m, 1]. */

  ag_matrix residual; /* [m, n], or type AG_NONE. */
  /* [m, 1] of i32, or type AG_NONE. It makes the product grouped: each row takes the matrix of the
   * weights that its id names, and is NaN if that names none. A batch of rank 1 gives each row
   * several experts. */
  ag_matrix expert_ids;

  ag_route route;     /* Forces a route: failing to use it is an error. */
  const char* tactic; /* Forces one of ag_gemm_tactics' names, or NULL. */
} ag_gemm;

/* out = a b, with three row-major matrices of one type. */
AG_API ag_gemm ag_gemm_dense(ag_type type, uint64_t m, uint64_t n, uint64_t k);
/* out = x W^T, with x and out row-major and of one type. */
AG_API ag_gemm ag_gemm_linear(ag_type type, uint64_t m, const ag_weights* weights);

/* The gradients of that: dx = dy W, and dW[n, k] = dy^T x with dy as a and x as b. */
AG_API ag_gemm ag_gemm_backward(ag_type type, uint64_t m, const ag_weights* weights);
AG_API ag_gemm ag_gemm_weight_gradient(ag_type type, uint64_t m, uint64_t n, uint64_t k);

enum { AG_MAX_TACTIC_NAME = 64 };

/* One way to run a product: a route, and how its work is cut up. */
typedef struct ag_tactic {
  ag_route route;
  char name[AG_MAX_TACTIC_NAME];
  double predicted_us;
} ag_tactic;

/* Lists the legal tactics, those predicted to be fastest first. Counts as ag_list_devices does. */
AG_API ag_status ag_gemm_tactics(const ag_device* device, const ag_gemm* gemm, ag_tactic* tactics,
                                 size_t capacity, size_t* count);

/* Has later plans for products of this kind and size use gemm.tactic, one of those listed. */
AG_API ag_status ag_device_prefer(ag_device* device, const ag_gemm* gemm);

typedef struct ag_plan_info {
  ag_tactic tactic; /* For the largest m. */
  uint64_t workspace_bytes;
} ag_plan_info;

/* The device keeps compiled kernels, and other plans share them. */
AG_API ag_status ag_plan_create(ag_device* device, const ag_gemm* gemm, ag_plan** plan);
AG_API void ag_plan_destroy(ag_plan* plan);
AG_API ag_status ag_plan_get_info(const ag_plan* plan, ag_plan_info* info);
/* Text for people: what was chosen, why other routes lost and, if asked, the kernels' source.
 * It is valid until this thread calls this function again. */
AG_API ag_status ag_plan_explain(const ag_plan* plan, int with_source, const char** text);

/* ---- Jobs ---- */

typedef struct ag_args {
  uint64_t m; /* Read only if the plan has a min_m. Then it is 0, or from min_m to m. */
  ag_slice a, b, c, out;
  const ag_weights* weights; /* In place of b. */
  ag_slice workspace;        /* If one is needed and none is given, the job allocates its own. */
  ag_slice a_scales, a_zero_points, residual, expert_ids;
} ag_args;

AG_API ag_status ag_plan_bind(const ag_plan* plan, const ag_args* args, ag_job** job);
AG_API void ag_job_destroy(ag_job* job);

/* A job is a list of steps, each within the device's work_budget. To keep watchdogs quiet on a
 * borrowed device, take each as a job of its own, and submit them apart and in order. */
AG_API size_t ag_job_step_count(const ag_job* job);
AG_API ag_status ag_job_step(const ag_job* job, size_t index, ag_job** step);

/* Queues the job after all earlier ones, and returns. It has run by the time a later
 * ag_buffer_read or ag_device_finish returns, and may be destroyed at once. Own devices only. */
AG_API ag_status ag_job_run(const ag_job* job);

/* Runs `calls` jobs, cycling through the given ones with a barrier after each, and gives the
 * GPU's time for them all. Own devices only. */
AG_API ag_status ag_job_time(const ag_job* const* jobs, size_t count, uint32_t calls,
                             double* microseconds);

#ifdef __cplusplus
}
#endif

#endif
