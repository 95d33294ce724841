import { AnygemmError, demand } from "./errors.ts";
import { firstFault, type Step } from "./host.ts";
import { Handle, Resource, type Runtime } from "./resource.ts";
import type { BoundJob } from "./wasm.ts";

type Target = GPUCommandEncoder | GPUComputePassEncoder;

function recordDispatches(step: Step, target: Target): void {
  if (step.length === 0) return;
  const pass =
    "beginComputePass" in target ? target.beginComputePass({ label: "anygemm" }) : target;
  for (const { kernel, group, workgroups } of step) {
    if (!kernel.pipeline) throw new AnygemmError("internal", "a kernel has not compiled");
    pass.setPipeline(kernel.pipeline);
    pass.setBindGroup(0, group);
    pass.dispatchWorkgroups(workgroups);
  }
  if (pass !== target) pass.end();
}

/** Kernels with their buffers bound, which can run any number of times. */
export class Job extends Resource {
  /** Rejects if WebGPU refused the buffers, or had no memory for the job's own. */
  readonly ready: Promise<void>;
  /** The job is this many steps, each within the work budget. */
  readonly stepCount: number;
  readonly #steps: readonly Step[];

  /** @internal */
  constructor(runtime: Runtime, { job, steps }: BoundJob, accepted: Promise<void>) {
    super(new Handle(runtime, "Job", job));
    this.ready = accepted;
    this.stepCount = steps.length;
    this.#steps = steps;
  }

  /**
   * Records the job as one compute pass, or inside yours, where it replaces the pipeline and bind
   * group 0. It compiles, allocates and submits nothing.
   */
  record(target: Target): void {
    this.#record(this.#steps.flat(), target);
  }

  /** Records one step. To keep watchdogs quiet, submit the steps apart and in order. */
  recordStep(index: number, target: Target): void {
    const step = this.#steps[index];
    demand(step !== undefined, `index is ${index}, and the job has ${this.stepCount} steps`);
    this.#record(step, target);
  }

  #record(dispatches: Step, target: Target): void {
    this.handle.throwIfFreed();
    this.handle.runtime.gpu.throwIfLost();
    recordDispatches(dispatches, target);
  }

  /** Submits the job at once, in pieces too short for a watchdog to fire, and waits for it. */
  async run(): Promise<void> {
    this.handle.throwIfFreed();
    const { gpu } = this.handle.runtime;
    const [, accepted] = gpu.watch(() => {
      for (const step of this.#steps) {
        gpu.submit((encoder) => {
          recordDispatches(step, encoder);
        });
      }
    });
    await this.ready;
    await accepted;
    await gpu.finish();
  }

  /**
   * Waits for kernels that no plan has waited for, and gives the reason if one failed.
   * @internal
   */
  async fault(): Promise<string | undefined> {
    const failure = await firstFault(this.#steps.flat().map((dispatch) => dispatch.kernel));
    await this.ready;
    return failure?.fault;
  }
}

/** Gives the job once it can run, and destroys it if it never will. */
export async function compiled(job: Job): Promise<Job> {
  try {
    const fault = await job.fault();
    if (fault !== undefined) throw new AnygemmError("internal", fault);
    return job;
  } catch (error) {
    job.destroy();
    throw error;
  }
}

export function bindJob(runtime: Runtime, bind: () => BoundJob): Job {
  return new Job(runtime, ...runtime.gpu.watch(bind));
}
