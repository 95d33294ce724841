import { linear, matmul, type LinearOptions, type ProductOptions } from "./array-products.ts";
import { pack, quantize, type QuantizeOptions, type WeightsArrays } from "./array-weights.ts";
import { calibrate } from "./calibration.ts";
import { bindJob, compiled, type Job } from "./job.ts";
import { createPlan, type Plan } from "./plan.ts";
import { Resource, type Handle } from "./resource.ts";
import type { Result, Tensor } from "./tensor.ts";
import type {
  DeviceInfo,
  DType,
  Gemm,
  QuantizeArgs,
  SchemeTensors,
  Slice,
  Tactic,
  TensorShape,
  WeightsDesc,
} from "./types.ts";
import { createWeights, withPointer, type Packing, type Weights } from "./weights.ts";

/** anygemm on one GPUDevice. Only the methods that say so submit to its queue. */
export class Context extends Resource {
  readonly device: GPUDevice;
  readonly #ownsDevice: boolean;
  #calibration: Promise<void> | undefined;

  /** @internal */
  constructor(handle: Handle, ownsDevice: boolean) {
    super(handle);
    this.device = handle.runtime.gpu.device;
    this.#ownsDevice = ownsDevice;
  }

  get info(): DeviceInfo {
    return this.handle.runtime.wasm("deviceInfo", { device: this.handle.pointer });
  }

  /** Submits a known product on each route. Later plans avoid the routes that get it wrong. */
  calibrate(): Promise<void> {
    return (this.#calibration ??= calibrate(this.handle).catch((error: unknown) => {
      this.#calibration = undefined; // The cause may pass, as a lack of memory does.
      throw error;
    }));
  }

  /** Chooses and compiles kernels. The context keeps them, and other plans share them. */
  plan(gemm: Gemm): Promise<Plan> {
    return createPlan(this.handle, gemm);
  }

  /** The legal tactics, those predicted to be fastest first. */
  tactics(gemm: Gemm): Tactic[] {
    const { runtime, pointer: device } = this.handle;
    return runtime.wasm("listTactics", { device, gemm: withPointer(runtime, gemm) });
  }

  /** The type and shape of each of a scheme's tensors, for one matrix. */
  describe(desc: WeightsDesc): SchemeTensors<TensorShape> {
    return this.handle.runtime.wasm("describeWeights", { desc });
  }

  /** Makes weights, and the job that fills them from a scheme's tensors in your buffers. */
  packJob(desc: WeightsDesc, sources: SchemeTensors<Slice>): Promise<Packing> {
    return createWeights(this.handle, desc, sources);
  }

  /** A job that rounds floats to the tensors of q4gsw or q8csw, in your buffers. */
  async quantizeJob(desc: WeightsDesc, args: QuantizeArgs): Promise<Job> {
    const { runtime, pointer: device } = this.handle;
    return compiled(bindJob(runtime, () => runtime.wasm("quantize", { device, desc, args })));
  }

  /** Submits a b, by NumPy's rules for vectors, batches and broadcasting. */
  matmul<T extends DType = "f32">(
    a: Tensor,
    b: Tensor,
    options: ProductOptions<T> = {},
  ): Promise<Result<T>> {
    return matmul(this, a, b, options);
  }

  /** Submits x Wᵀ, for an x of [..., k]. */
  linear<T extends DType = "f32">(
    x: Tensor,
    weights: Weights,
    options: LinearOptions<T> = {},
  ): Promise<Result<T>> {
    return linear(this, x, weights, options);
  }

  /** Submits the packing of weights from typed arrays. */
  pack(arrays: WeightsArrays): Promise<Weights> {
    return pack(this, arrays);
  }

  /** Submits the rounding of floats W[n, k] or W[count, n, k] to a scheme, and their packing. */
  quantize(w: Tensor, options: QuantizeOptions): Promise<Weights> {
    return quantize(this, w, options);
  }

  /** Destroys all that the context made, and the GPUDevice too if it opened that itself. */
  override destroy(): void {
    super.destroy();
    for (const handle of this.handle.runtime.handles) handle.free();
    if (this.#ownsDevice) this.device.destroy();
  }
}
