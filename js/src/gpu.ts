import { AnygemmError, messageOf, toAnygemmError } from "./errors.ts";

// Node has no global GPUBufferUsage.
export const Usage = { mapRead: 0x1, copySrc: 0x4, copyDst: 0x8, uniform: 0x40, storage: 0x80 };
const MAP_MODE_READ = 1;

/** A GPUDevice whose failures are exceptions, and never reach the application's error handlers. */
export class Gpu {
  readonly device: GPUDevice;
  #loss: string | undefined;

  constructor(device: GPUDevice) {
    this.device = device;
    void device.lost.then(({ message, reason }) => (this.#loss = message || reason));
  }

  throwIfLost(): void {
    if (this.#loss === undefined) return;
    throw new AnygemmError("device-lost", `the device was lost: ${this.#loss}`);
  }

  /** Runs `body` at once. The promise settles when WebGPU has judged the calls that it made. */
  watch<T>(body: () => T): [result: T, accepted: Promise<void>] {
    this.throwIfLost();
    this.device.pushErrorScope("validation");
    this.device.pushErrorScope("out-of-memory");
    let result: T, accepted: Promise<void>;
    try {
      result = body();
    } finally {
      accepted = this.#popScopes();
      accepted.catch(() => undefined); // The caller need not ask.
    }
    return [result, accepted];
  }

  async #popScopes(): Promise<void> {
    const pop = () => this.device.popErrorScope().catch(() => null);
    const [memory, validation] = await Promise.all([pop(), pop()]);
    this.throwIfLost();
    // A buffer that found no memory makes its every use invalid, so that comes first.
    if (memory) throw new AnygemmError("out-of-memory", memory.message);
    if (validation) throw new AnygemmError("validation", validation.message);
  }

  createBuffer(bytes: number, usage: number, contents?: ArrayBufferView): GPUBuffer {
    const size = Math.max(Math.ceil(bytes / 4) * 4, 4);
    const largest = this.device.limits.maxBufferSize;
    if (size > largest) {
      const message = `a buffer of ${size} bytes exceeds the device's ${largest}`;
      throw new AnygemmError("out-of-memory", message);
    }
    try {
      const mappedAtCreation = contents !== undefined;
      const buffer = this.device.createBuffer({ label: "anygemm", size, usage, mappedAtCreation });
      if (contents) {
        const source = new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
        new Uint8Array(buffer.getMappedRange()).set(source);
        buffer.unmap();
      }
      return buffer;
    } catch (error) {
      throw toAnygemmError(error);
    }
  }

  submit(record: (encoder: GPUCommandEncoder) => void): void {
    const encoder = this.device.createCommandEncoder({ label: "anygemm" });
    record(encoder);
    this.device.queue.submit([encoder.finish()]);
  }

  /** Waits for all that was submitted. */
  async finish(): Promise<void> {
    await this.#wait(this.device.queue.onSubmittedWorkDone());
  }

  /** Copies out the start of a buffer, after all that was submitted. */
  async read(buffer: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
    const [staging, accepted] = this.watch(() => {
      const target = this.createBuffer(bytes, Usage.mapRead | Usage.copyDst);
      this.submit((encoder) => {
        encoder.copyBufferToBuffer(buffer, 0, target, 0, target.size);
      });
      return target;
    });
    try {
      await accepted;
      await this.#wait(staging.mapAsync(MAP_MODE_READ));
      return staging.getMappedRange().slice(0, bytes);
    } finally {
      staging.destroy();
    }
  }

  /** A valid wait fails only if the device is lost, though `lost` may settle later. */
  async #wait(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => (this.#loss ??= messageOf(error)));
    this.throwIfLost();
  }
}
