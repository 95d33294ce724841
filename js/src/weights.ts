import { demand } from "./errors.ts";
import { bindJob, compiled, Job } from "./job.ts";
import { Handle, Resource, type Runtime } from "./resource.ts";
import type { SchemeTensors, Slice, WeightsDesc } from "./types.ts";
import type { Pointer } from "./wasm.ts";

/** W[n, k] on the GPU, in the layout that kernels read fastest. Quantised ones stay quantised. */
export class Weights extends Resource {
  readonly n: number;
  readonly k: number;
  /** The number of matrices, where a gated pair is one. */
  readonly count: number;
  /** The GPU memory that they take. */
  readonly byteLength: number;

  /** @internal */
  constructor(handle: Handle, { n, k, count = 1, gated }: WeightsDesc, byteLength: number) {
    super(handle);
    this.n = n;
    this.k = k;
    this.count = Math.max(count, 1) / (gated ? 2 : 1);
    this.byteLength = byteLength;
  }

  /** A job that packs new values of the same format in their place. Plans and jobs stay valid. */
  async updateJob(desc: WeightsDesc, sources: SchemeTensors<Slice>): Promise<Job> {
    const { runtime, pointer: weights } = this.handle;
    return compiled(
      bindJob(runtime, () => runtime.wasm("updateWeights", { weights, desc, sources })),
    );
  }
}

export interface Packing {
  weights: Weights;
  /** It must run before the weights are used. After that, the sources are no longer needed. */
  job: Job;
}

export async function createWeights(
  { runtime, pointer: device }: Handle,
  desc: WeightsDesc,
  sources: SchemeTensors<Slice>,
): Promise<Packing> {
  const [made, accepted] = runtime.gpu.watch(() =>
    runtime.wasm("createWeights", { device, desc, sources }),
  );
  const weights = new Weights(new Handle(runtime, "Weights", made.weights), desc, made.byteLength);
  try {
    return { weights, job: await compiled(new Job(runtime, made, accepted)) };
  } catch (error) {
    weights.destroy();
    throw error;
  }
}

/** A copy in which `weights` is the address that the C ABI takes. */
export function withPointer(
  runtime: Runtime,
  { weights, ...rest }: { weights?: Weights },
): { weights?: Pointer } {
  if (weights === undefined) return rest;
  demand(weights instanceof Weights, "weights is not a Weights object; pack it first");
  demand(weights.handle.runtime === runtime, "the weights belong to another context");
  return { ...rest, weights: weights.handle.pointer };
}
