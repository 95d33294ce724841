// The products that the page checks and times.
import type { Context, Job, Route, TypedArray } from "anygemm";

export interface Trial {
  label: string;
  type: "f32" | "f16";
  /** Of the packed weights. Without one, b is a live operand. */
  scheme?: "plain" | "q8csw" | "q4gsw";
  m: number;
  n: number;
  k: number;
}

export interface Measurement {
  route: Route;
  correct: boolean;
  milliseconds: number;
}

const [MAP_READ, COPY_SRC, COPY_DST, STORAGE] = [0x1, 0x4, 0x8, 0x80];
const GROUP = 32;
const SAMPLES = 256;
const LEAST_MILLISECONDS = 150;

export function trialsFor({ info }: Context): Trial[] {
  const size = { software: 128, integrated: 1024, discrete: 2048 }[info.kind];
  const square = { m: size, n: size, k: size };
  const token = { m: 1, n: 2 * size, k: 2 * size };
  return [
    { label: "f32 × f32", type: "f32", ...square },
    { label: "f16 × f16", type: "f16", ...square },
    { label: "f16 × 4-bit weights", type: "f16", scheme: "q4gsw", ...square },
    { label: "One token, f16 weights", type: "f16", scheme: "plain", ...token },
    { label: "One token, 8-bit weights", type: "f16", scheme: "q8csw", ...token },
    { label: "One token, 4-bit weights", type: "f16", scheme: "q4gsw", ...token },
  ];
}

/** From -3 to 3, with no short period. */
const valueAt = (index: number) => ((Math.imul(index, index + 0x9e3779b1) >>> 13) % 7) - 3;
const weightAt = (index: number) => valueAt(-1 - index);

function filled<T extends TypedArray>(array: T, value: (index: number) => number): T {
  for (let i = 0; i < array.length; ++i) array[i] = value(i);
  return array;
}

function floats({ type }: Trial, length: number, value: (index: number) => number): TypedArray {
  return filled(type === "f16" ? new Float16Array(length) : new Float32Array(length), value);
}

function packedWeights(context: Context, trial: Trial) {
  const { scheme, n, k } = trial;
  const ones = (length: number) => floats(trial, length, () => 1);
  if (scheme === "q4gsw") {
    const values = filled(
      new Uint8Array((n * k) / 2),
      (i) => weightAt(2 * i) + 8 + 16 * (weightAt(2 * i + 1) + 8),
    );
    return context.pack({ scheme, n, k, groupSize: GROUP, values, scales: ones((n * k) / GROUP) });
  }
  if (scheme === "q8csw") {
    return context.pack({
      scheme,
      n,
      k,
      values: filled(new Int8Array(n * k), weightAt),
      scales: ones(n),
    });
  }
  return context.pack({ n, k, values: floats(trial, n * k, weightAt) });
}

function isCorrect({ n, k }: Trial, result: Float32Array): boolean {
  return Array.from({ length: SAMPLES }, (_, i) => (i * 1000003) % result.length).every((index) => {
    const [row, column] = [Math.floor(index / n), index % n];
    let sum = 0;
    for (let i = 0; i < k; ++i) sum += valueAt(row * k + i) * weightAt(column * k + i);
    return result[index] === sum;
  });
}

/** Repeats the job until the wait for the GPU is a small part of the time. */
async function timeOf(device: GPUDevice, job: Job): Promise<number> {
  for (let runs = 1; ; runs *= 2) {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (let i = 0; i < runs; ++i) job.record(pass);
    pass.end();
    const commands = encoder.finish();
    const start = performance.now();
    device.queue.submit([commands]);
    await device.queue.onSubmittedWorkDone();
    const elapsed = performance.now() - start;
    if (elapsed >= LEAST_MILLISECONDS) return elapsed / runs;
  }
}

export async function measure(context: Context, trial: Trial): Promise<Measurement> {
  const { device } = context;
  const { type, m, n, k } = trial;
  const owned: { destroy(): void }[] = [];
  const keep = <T extends { destroy(): void }>(object: T) => (owned.push(object), object);
  const allocate = (size: number, usage: number) => keep(device.createBuffer({ size, usage }));
  const upload = (data: TypedArray) => {
    const buffer = allocate(data.byteLength, STORAGE | COPY_DST);
    device.queue.writeBuffer(buffer, 0, data.buffer);
    return buffer;
  };

  try {
    const weights = trial.scheme && keep(await packedWeights(context, trial));
    const operand = weights ? { weights } : { n, k, b: { transposed: true } };
    const plan = keep(await context.plan({ type, m, out: { type: "f32" }, ...operand }));
    const a = upload(floats(trial, m * k, valueAt));
    const b = weights ? undefined : upload(floats(trial, n * k, weightAt));
    const out = allocate(4 * m * n, STORAGE | COPY_SRC);
    const job = keep(plan.bind({ a, b, weights, out }));
    await job.run();
    const milliseconds = await timeOf(device, job);

    const staging = allocate(out.size, MAP_READ | COPY_DST);
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(out, 0, staging, 0, out.size);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(MAP_READ);
    const correct = isCorrect(trial, new Float32Array(staging.getMappedRange()));
    return { route: plan.tactic.route, correct, milliseconds };
  } finally {
    for (const object of owned) object.destroy();
  }
}
