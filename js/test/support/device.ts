// Dawn, on the machine's GPU or on lavapipe.
import assert from "node:assert/strict";
import { after } from "node:test";
import {
  borrow,
  deviceDescriptor,
  type BorrowOptions,
  type Context,
  type TypedArray,
} from "anygemm";
import { create } from "webgpu";

export const gpu = create(["enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia"]);
export const MAP_READ = 0x1,
  COPY_SRC = 0x4,
  COPY_DST = 0x8,
  STORAGE = 0x80;

const devices: GPUDevice[] = [];
const uncaptured: string[] = [];
after(() => {
  for (const device of devices) device.destroy();
  assert.deepEqual(uncaptured, []);
});

/** An application's device: with default limits and no features, or with all worth requesting. */
export async function requestDevice(
  level: "plain" | "full",
): Promise<{ adapter: GPUAdapter; device: GPUDevice }> {
  const adapter = await gpu.requestAdapter();
  assert.ok(adapter, "Dawn found no adapter: it needs a Vulkan loader and driver");
  const device = await adapter.requestDevice(level === "full" ? deviceDescriptor(adapter) : {});
  device.addEventListener("uncapturederror", (event) => uncaptured.push(event.error.message));
  devices.push(device);
  return { adapter, device };
}

export async function borrowed(level: "plain" | "full", options?: BorrowOptions): Promise<Context> {
  const { adapter, device } = await requestDevice(level);
  return borrow(device, { adapter, ...options });
}

export function upload(device: GPUDevice, data: TypedArray): GPUBuffer {
  const size = Math.ceil(data.byteLength / 4) * 4;
  const buffer = device.createBuffer({
    size,
    usage: STORAGE | COPY_SRC | COPY_DST,
    mappedAtCreation: true,
  });
  new Uint8Array(buffer.getMappedRange()).set(
    new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  );
  buffer.unmap();
  return buffer;
}

/** Copies a buffer out, after any commands that `encoder` holds. */
export async function download(
  device: GPUDevice,
  buffer: GPUBuffer,
  encoder = device.createCommandEncoder(),
): Promise<ArrayBuffer> {
  const staging = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(1);
  const bytes = staging.getMappedRange().slice(0);
  staging.destroy();
  return bytes;
}
