// Who frees the objects that live in WebAssembly's memory, and when.
import { demand } from "./errors.ts";
import type { Gpu } from "./gpu.ts";
import { Host } from "./host.ts";
import type { Kind, Pointer, Wasm } from "./wasm.ts";

/** What a context shares with the objects that it makes. It refers to none of them. */
export class Runtime {
  readonly wasm: Wasm;
  readonly gpu: Gpu;
  readonly host: Host;
  readonly handles = new Set<Handle>();

  constructor(wasm: Wasm, gpu: Gpu) {
    this.wasm = wasm;
    this.gpu = gpu;
    this.host = new Host(gpu);
  }
}

/** One of the C ABI's objects. */
export class Handle {
  readonly runtime: Runtime;
  readonly #kind: Kind;
  readonly #pointer: Pointer;

  constructor(runtime: Runtime, kind: Kind, pointer: Pointer) {
    this.runtime = runtime;
    this.#kind = kind;
    this.#pointer = pointer;
    runtime.handles.add(this);
  }

  throwIfFreed(): void {
    demand(this.runtime.handles.has(this), `cannot use a destroyed ${this.#kind} object`);
  }

  get pointer(): Pointer {
    this.throwIfFreed();
    return this.#pointer;
  }

  free(): void {
    if (!this.runtime.handles.delete(this)) return;
    this.runtime.wasm(`destroy${this.#kind}`, { handle: this.#pointer });
  }
}

// A forgotten job may be in commands that await submission, so its buffers are left to WebGPU's own
// collector.
const forgotten = new FinalizationRegistry<Handle>((handle) => {
  handle.runtime.host.spareBuffers = true;
  handle.free();
  handle.runtime.host.spareBuffers = false;
});

/** It is freed by `destroy`, by `using`, with its context, or at last by the garbage collector. */
export abstract class Resource implements Disposable {
  /** @internal */
  readonly handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    this.handle = handle;
    forgotten.register(this, handle, this);
  }

  /** As with a GPUBuffer, first submit the commands that use it. */
  destroy(): void {
    forgotten.unregister(this);
    this.handle.free();
  }

  [Symbol.dispose](): void {
    this.destroy();
  }
}
