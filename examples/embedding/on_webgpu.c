/* An application that owns its WebGPU device. It records a shader of its own, an anygemm linear
 * layer and another shader into one command buffer, and submits once: y = (x * x) W^T / 2. */
#include <anygemm/webgpu.h>

#include "layer.h"

/* ---- The application's own WebGPU ---- */

static const char kShaders[] =
    "@group(0) @binding(0) var<storage, read_write> values: array<f32>;\n"
    "@compute @workgroup_size(1)\n"
    "fn square(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= values[id.x]; }\n"
    "@compute @workgroup_size(1)\n"
    "fn halve(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= 0.5; }\n";

static WGPUInstance instance;
static WGPUAdapter adapter;
static WGPUDevice device;
static WGPUQueue queue;

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter found, WGPUStringView message,
                       void* done, void* unused) {
  (void)message, (void)unused;
  require(status == WGPURequestAdapterStatus_Success, "there is no WebGPU adapter");
  adapter = found;
  *(int*)done = 1;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice opened, WGPUStringView message,
                      void* done, void* unused) {
  (void)message, (void)unused;
  require(status == WGPURequestDeviceStatus_Success, "the WebGPU device did not open");
  device = opened;
  *(int*)done = 1;
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void* done, void* unused) {
  (void)message, (void)unused;
  require(status == WGPUMapAsyncStatus_Success, "the result could not be read");
  *(int*)done = 1;
}

static void wait_for(int* done) {
  while (!*done) wgpuInstanceProcessEvents(instance);
  *done = 0;
}

static void open_device(void) {
  const WGPUCallbackMode mode = WGPUCallbackMode_AllowProcessEvents;
  int done = 0;
  instance = wgpuCreateInstance(NULL);
  wgpuInstanceRequestAdapter(instance, NULL,
                             (WGPURequestAdapterCallbackInfo){NULL, mode, on_adapter, &done});
  wait_for(&done);
  wgpuAdapterRequestDevice(adapter, NULL,
                           (WGPURequestDeviceCallbackInfo){NULL, mode, on_device, &done});
  wait_for(&done);
  queue = wgpuDeviceGetQueue(device);
}

static WGPUBuffer create_buffer(const void* data, size_t size, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor info = {.usage = usage | WGPUBufferUsage_CopyDst, .size = size};
  WGPUBuffer buffer = wgpuDeviceCreateBuffer(device, &info);
  if (data) wgpuQueueWriteBuffer(queue, buffer, 0, data, size);
  return buffer;
}

/* Compiles and records a shader that works on one buffer, in place. */
static void dispatch(WGPUComputePassEncoder pass, const char* name, WGPUBuffer buffer) {
  WGPUShaderSourceWGSL source = {{NULL, WGPUSType_ShaderSourceWGSL}, {kShaders, WGPU_STRLEN}};
  WGPUShaderModule module =
      wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){&source.chain});
  const WGPUComputePipelineDescriptor info = {
      .compute = {.module = module, .entryPoint = {name, WGPU_STRLEN}}};
  WGPUComputePipeline pipeline = wgpuDeviceCreateComputePipeline(device, &info);
  const WGPUBindGroupEntry entry = {.buffer = buffer, .size = wgpuBufferGetSize(buffer)};
  const WGPUBindGroupDescriptor binding = {
      .layout = wgpuComputePipelineGetBindGroupLayout(pipeline, 0),
      .entryCount = 1,
      .entries = &entry};
  WGPUBindGroup group = wgpuDeviceCreateBindGroup(device, &binding);

  wgpuComputePassEncoderSetPipeline(pass, pipeline);
  wgpuComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
  wgpuComputePassEncoderDispatchWorkgroups(pass, entry.size / sizeof(float), 1, 1);

  wgpuBindGroupRelease(group);
  wgpuBindGroupLayoutRelease(binding.layout);
  wgpuComputePipelineRelease(pipeline);
  wgpuShaderModuleRelease(module);
}

static void submit_and_print(WGPUCommandEncoder encoder, WGPUBuffer result) {
  const size_t size = wgpuBufferGetSize(result);
  WGPUBuffer readable = create_buffer(NULL, size, WGPUBufferUsage_MapRead);
  wgpuCommandEncoderCopyBufferToBuffer(encoder, result, 0, readable, 0, size);
  WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
  wgpuQueueSubmit(queue, 1, &commands);

  int done = 0;
  const WGPUBufferMapCallbackInfo callback = {NULL, WGPUCallbackMode_AllowProcessEvents, on_mapped,
                                              &done};
  wgpuBufferMapAsync(readable, WGPUMapMode_Read, 0, size, callback);
  wait_for(&done);
  print_result(wgpuBufferGetConstMappedRange(readable, 0, size));

  wgpuCommandBufferRelease(commands);
  wgpuBufferRelease(readable);
}

/* ---- With anygemm ---- */

static ag_buffer* wrap(ag_device* borrowed, WGPUBuffer buffer) {
  ag_buffer* wrapped = NULL;
  check(ag_wgpu_buffer_wrap(borrowed, buffer, &wrapped));
  return wrapped;
}

static void run(ag_device* borrowed) {
  const WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc;
  WGPUBuffer x = create_buffer(kX, sizeof kX, usage), w = create_buffer(kW, sizeof kW, usage);
  WGPUBuffer y = create_buffer(NULL, sizeof(float[M][N]), usage);
  const Layer layer =
      create_layer(borrowed, wrap(borrowed, x), wrap(borrowed, w), wrap(borrowed, y));

  /* WebGPU orders dispatches by itself. */
  WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
  check(ag_wgpu_job_record(layer.pack, encoder));
  WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, NULL);
  dispatch(pass, "square", x);
  check(ag_wgpu_job_record_in_pass(layer.multiply, pass));
  dispatch(pass, "halve", y);
  wgpuComputePassEncoderEnd(pass);
  wgpuComputePassEncoderRelease(pass);
  submit_and_print(encoder, y);

  wgpuCommandEncoderRelease(encoder);
  destroy_layer(layer);
  wgpuBufferRelease(x);
  wgpuBufferRelease(w);
  wgpuBufferRelease(y);
}

int main(void) {
  open_device();
  ag_device* borrowed = NULL;
  check(ag_wgpu_device_borrow(&(ag_wgpu_device){instance, adapter, device}, NULL, &borrowed));
  run(borrowed);

  ag_device_destroy(borrowed);
  wgpuQueueRelease(queue);
  wgpuDeviceRelease(device);
  wgpuAdapterRelease(adapter);
  wgpuInstanceRelease(instance);
  return 0;
}
