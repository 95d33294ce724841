/* anygemm on the caller's own WebGPU device. The library must be built with ANYGEMM_WEBGPU.
 *
 * It then uses only the features and limits that the device has, and never submits, waits or
 * processes events, except in ag_wgpu_device_calibrate. It holds references to what it is given.
 *
 * Its own calls on the device take turns, and push error scopes. Make none of yours on another
 * thread meanwhile.
 */
#ifndef ANYGEMM_WEBGPU_H
#define ANYGEMM_WEBGPU_H

#include <webgpu/webgpu.h>

#include "anygemm/anygemm.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ag_wgpu_device {
  WGPUInstance instance;
  WGPUAdapter adapter;
  WGPUDevice handle;
  /* The adapter's subgroup matrix configs, if the device has Dawn's feature for them and subgroups.
   * Give AG_U8 for any unsigned type. */
  const ag_matrix_unit* matrix_units;
  size_t matrix_unit_count;
  uint32_t cores; /* SMs, CUs or shader cores, which WebGPU does not tell; or 0. */
} ag_wgpu_device;

/* `options` may be NULL, and its backend and index are ignored. */
AG_API ag_status ag_wgpu_device_borrow(const ag_wgpu_device* borrowed,
                                       const ag_device_options* options, ag_device** device);

/* Checks each route on a known answer. It submits to the device's queue, and processes the
 * instance's events while it waits. */
AG_API ag_status ag_wgpu_device_calibrate(ag_device* device);

/* Refers to a buffer with storage usage. */
AG_API ag_status ag_wgpu_buffer_wrap(ag_device* device, WGPUBuffer handle, ag_buffer** buffer);

/* Records the job as one compute pass. It compiles nothing. The job may be destroyed at once. */
AG_API ag_status ag_wgpu_job_record(const ag_job* job, WGPUCommandEncoder encoder);

/* The same, inside the caller's pass. It replaces the pipeline and bind group 0. */
AG_API ag_status ag_wgpu_job_record_in_pass(const ag_job* job, WGPUComputePassEncoder pass);

#ifdef __cplusplus
}
#endif

#endif
