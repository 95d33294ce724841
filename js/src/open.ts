import { Context } from "./context.ts";
import { describeDevice, deviceDescriptor, MATRIX_FEATURE } from "./description.ts";
import { AnygemmError, demand, messageOf } from "./errors.ts";
import { Gpu } from "./gpu.ts";
import { Handle, Runtime } from "./resource.ts";
import type { DeviceKind, Route } from "./types.ts";
import { loadWasm } from "./wasm.ts";

export interface ContextOptions {
  /** Whether to check each route on a known answer, which submits. `open` does by default. */
  calibrate?: boolean;
  /** Sets tile sizes and the budget. WebGPU does not tell it, so the default is a guess. */
  kind?: DeviceKind;
  /** SMs, CUs or shader cores, which WebGPU does not tell either. */
  cores?: number;
  /** Forced on each plan that forces no route or tactic itself. */
  route?: Route | "auto";
  /** The most arithmetic operations in one step of a job. */
  workBudget?: number;
}

export interface BorrowOptions extends ContextOptions {
  /** The device's adapter. In Node, only it lists the subgroup matrices. */
  adapter?: GPUAdapter;
}

export interface OpenOptions extends ContextOptions {
  /** The default is `navigator.gpu`. In Node, pass what the `webgpu` package creates. */
  gpu?: GPU;
  /** The default is high-performance. */
  powerPreference?: GPUPowerPreference;
}

// In Node, Dawn lasts only as long as its GPU object, of which the caller may keep no reference.
const sources = new WeakMap<GPUDevice, GPU>();

async function createContext(
  device: GPUDevice,
  { adapter, calibrate, kind, cores, ...options }: BorrowOptions,
  ownsDevice: boolean,
): Promise<Context> {
  const gpu = new Gpu(device);
  const [wasm, description] = await Promise.all([
    loadWasm(),
    describeDevice(gpu, adapter?.info ?? device.adapterInfo, { kind, cores }),
  ]);
  const runtime = new Runtime(wasm, gpu);
  const pointer = wasm("createContext", { host: runtime.host, description, options });
  const context = new Context(new Handle(runtime, "Context", pointer), ownsDevice);
  if (!adapter && device.features.has(MATRIX_FEATURE) && description.matrixConfigs.length === 0) {
    const sentence = "the device lists no subgroup matrices; pass its adapter as an option";
    wasm("addNotice", { device: pointer, sentence });
  }
  try {
    if (calibrate ?? ownsDevice) await context.calibrate();
    return context;
  } catch (error) {
    context.destroy();
    throw error;
  }
}

/** Works on the application's device, with only the features and limits that it has. */
export async function borrow(device: GPUDevice, options: BorrowOptions = {}): Promise<Context> {
  demand(device instanceof Object && "queue" in device, "device is not a GPUDevice");
  return createContext(device, options, false);
}

/** Opens a device of the package's own, with all that the adapter offers. */
export async function open({
  gpu = (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu,
  powerPreference = "high-performance",
  ...options
}: OpenOptions = {}): Promise<Context> {
  if (!gpu) {
    throw new AnygemmError(
      "no-device",
      "WebGPU is not available. A page needs a browser that has it, and HTTPS or localhost. " +
        "In Node, pass { gpu } from the webgpu package",
    );
  }
  const adapter = await gpu.requestAdapter({ powerPreference });
  if (!adapter) {
    throw new AnygemmError(
      "no-device",
      "WebGPU found no adapter: in a browser, check that hardware acceleration is on; " +
        "in Node on Linux, install the Vulkan loader and a driver",
    );
  }
  const device = await adapter.requestDevice(deviceDescriptor(adapter)).catch((error: unknown) => {
    throw new AnygemmError("no-device", `the adapter gave no device: ${messageOf(error)}`);
  });
  sources.set(device, gpu);
  try {
    return await createContext(device, { ...options, adapter }, true);
  } catch (error) {
    device.destroy();
    throw error;
  }
}
