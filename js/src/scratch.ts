import { Usage, type Gpu } from "./gpu.ts";
import type { TypedArray } from "./tensor.ts";

interface Destroyable {
  destroy(): void;
}

/** The buffers, plans and jobs that last for one call on typed arrays. */
export class Scratch {
  readonly #gpu: Gpu;
  readonly #objects: Destroyable[] = [];
  readonly #allocations: Promise<void>[] = [];

  private constructor(gpu: Gpu) {
    this.#gpu = gpu;
  }

  static async during<T>(gpu: Gpu, body: (scratch: Scratch) => Promise<T>): Promise<T> {
    const scratch = new Scratch(gpu);
    try {
      return await body(scratch);
    } catch (error) {
      await Promise.all(scratch.#allocations); // If one of these failed, it is the cause.
      throw error;
    } finally {
      for (const object of scratch.#objects) object.destroy();
    }
  }

  keep<T extends Destroyable>(object: T): T {
    this.#objects.push(object);
    return object;
  }

  allocate(bytes: number, contents?: TypedArray): GPUBuffer {
    const [buffer, accepted] = this.#gpu.watch(() =>
      this.#gpu.createBuffer(bytes, Usage.storage | Usage.copySrc, contents),
    );
    this.#allocations.push(accepted);
    return this.keep(buffer);
  }

  upload(data: TypedArray): GPUBuffer {
    return this.allocate(data.byteLength, data);
  }
}
