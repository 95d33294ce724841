import { AnygemmError } from "./errors.ts";
import { firstFault } from "./host.ts";
import { bindJob, type Job } from "./job.ts";
import { Handle, Resource } from "./resource.ts";
import type { Args, Gemm, Tactic } from "./types.ts";
import { withPointer } from "./weights.ts";

/** Compiled kernels for a product's shapes and types. */
export class Plan extends Resource {
  /** For the largest m. */
  readonly tactic: Tactic;
  readonly workspaceBytes: number;

  /** @internal */
  constructor(handle: Handle, tactic: Tactic, workspaceBytes: number) {
    super(handle);
    this.tactic = tactic;
    this.workspaceBytes = workspaceBytes;
  }

  /** Checks the buffers, and attaches them. It compiles and submits nothing. */
  bind(args: Args): Job {
    const { runtime, pointer: plan } = this.handle;
    return bindJob(runtime, () =>
      runtime.wasm("bindPlan", { plan, args: withPointer(runtime, args) }),
    );
  }

  /** Text for people: what was chosen, why other routes lost and, if asked, the kernels' WGSL. */
  explain({ source = false } = {}): string {
    return this.handle.runtime.wasm("explainPlan", { plan: this.handle.pointer, source });
  }
}

export async function createPlan(context: Handle, gemm: Gemm): Promise<Plan> {
  const { runtime, pointer: device } = context;
  const [made, accepted] = runtime.gpu.watch(() =>
    runtime.wasm("createPlan", { device, gemm: withPointer(runtime, gemm) }),
  );
  const handle = new Handle(runtime, "Plan", made.plan);
  try {
    const failure = await firstFault(made.kernels);
    await accepted;
    runtime.gpu.throwIfLost();
    const plan = handle.pointer;
    if (!failure) return new Plan(handle, made.tactic, made.workspaceBytes);
    // A forced tactic's failure says little of the tactics that the planner would choose.
    if (gemm.tactic !== undefined || !runtime.wasm("avoidRoute", { plan, ...failure })) {
      throw new AnygemmError("internal", failure.fault);
    }
  } catch (error) {
    handle.free();
    throw error;
  }
  handle.free();
  return createPlan(context, gemm);
}
