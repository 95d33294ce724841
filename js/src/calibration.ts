import { Job } from "./job.ts";
import type { Handle } from "./resource.ts";

async function runCheck(context: Handle, index: number): Promise<void> {
  const { runtime } = context;
  const [posed, accepted] = runtime.gpu.watch(() =>
    runtime.wasm("poseCheck", { device: context.pointer, index }),
  );
  const job = new Job(runtime, posed, accepted);
  const answer = async () => {
    await job.run();
    return new Uint32Array(await runtime.gpu.read(posed.answer, posed.answer.size));
  };
  try {
    const found = (await job.fault()) ?? (await answer());
    runtime.wasm("judgeCheck", { device: context.pointer, index, found });
  } finally {
    job.destroy();
  }
}

/** Tries each route on a known answer, and has the planner keep only those that give it. */
export async function calibrate(context: Handle): Promise<void> {
  const { wasm } = context.runtime;
  const length = wasm("countChecks", { device: context.pointer });
  await Promise.all(Array.from({ length }, (_, index) => runCheck(context, index)));
  wasm("adoptFindings", { device: context.pointer });
}
