// The WebGPU calls that native/host_backend.cpp asks for.
import { messageOf, toOutcome, type Outcome } from "./errors.ts";
import { Usage, type Gpu } from "./gpu.ts";

const COMPUTE_STAGE = 0x4;

export interface Kernel {
  readonly layout: GPUBindGroupLayout;
  /** Settles once compiling is over, with the reason if it failed. */
  readonly fault: Promise<string | undefined>;
  pipeline?: GPUComputePipeline;
}

export interface Dispatch {
  kernel: Kernel;
  group: GPUBindGroup;
  workgroups: number;
}

/** As much of a job as may be submitted at once. */
export type Step = readonly Dispatch[];

export class Host {
  /** Whether buffers that are let go may still be in commands that await submission. */
  spareBuffers = false;
  readonly #gpu: Gpu;
  readonly #identities = new WeakMap<GPUBuffer, number>();
  #lastIdentity = 0;

  constructor(gpu: Gpu) {
    this.#gpu = gpu;
  }

  compile(code: string, types: GPUBufferBindingType[]): Outcome {
    return toOutcome(() => {
      const { device } = this.#gpu;
      const entries = types.map((type, binding) => ({
        binding,
        visibility: COMPUTE_STAGE,
        buffer: { type },
      }));
      const layout = device.createBindGroupLayout({ entries });
      const [module, parsed] = this.#gpu.watch(() => device.createShaderModule({ code }));
      const compile = async () => {
        await parsed;
        kernel.pipeline = await device.createComputePipelineAsync({
          label: "anygemm",
          layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
          compute: { module, entryPoint: "main" },
        });
        return undefined;
      };
      const fault = compile().catch(
        (error: unknown) => `a kernel failed to compile: ${messageOf(error)}`,
      );
      const kernel: Kernel = { layout, fault };
      return kernel;
    });
  }

  allocate(size: number): Outcome {
    return toOutcome(() =>
      this.#gpu.createBuffer(size, Usage.storage | Usage.copySrc | Usage.copyDst),
    );
  }

  uniforms(bytes: Uint8Array): Outcome {
    return toOutcome(() => this.#gpu.createBuffer(bytes.length, Usage.uniform, bytes));
  }

  release(buffer: GPUBuffer): void {
    if (!this.spareBuffers) buffer.destroy();
  }

  identify(buffer: GPUBuffer): Outcome {
    return toOutcome(() => {
      if (!this.#identities.has(buffer)) this.#identities.set(buffer, ++this.#lastIdentity);
      return this.#identities.get(buffer);
    });
  }

  bind(kernel: Kernel, bindings: GPUBufferBinding[], workgroups: number): Outcome {
    return toOutcome((): Dispatch => {
      const entries = bindings.map((resource, binding) => ({ binding, resource }));
      const group = this.#gpu.device.createBindGroup({ layout: kernel.layout, entries });
      return { kernel, group, workgroups };
    });
  }

  write(buffer: GPUBuffer, offset: number, bytes: Uint8Array<ArrayBuffer>): Outcome {
    return toOutcome(() => {
      this.#gpu.device.queue.writeBuffer(buffer, offset, bytes);
    });
  }
}

/** Waits for the kernels to compile, and gives the first that could not. */
export async function firstFault(
  kernels: readonly Kernel[],
): Promise<{ kernel: Kernel; fault: string } | undefined> {
  for (const kernel of kernels) {
    const fault = await kernel.fault;
    if (fault !== undefined) return { kernel, fault };
  }
  return undefined;
}
