// The calls on the application's device, buffers and encoder.
import assert from "node:assert/strict";
import { test } from "node:test";
import { borrow, type Context, type Job } from "anygemm";
import { borrowed, download, requestDevice, upload } from "./support/device.ts";
import {
  assertSame,
  encode,
  gatedByRelu,
  integers,
  tabulate,
  times,
  view,
} from "./support/reference.ts";

const plain = await borrowed("plain");
const full = await borrowed("full");

const floats = ({ device }: Context, values: number[]) => upload(device, encode("f32", values));
const blank = (context: Context, length: number) => floats(context, Array<number>(length).fill(-1));

async function resultOf(
  { device }: Context,
  out: GPUBuffer,
  ...jobs: Job[]
): Promise<Float32Array> {
  const encoder = device.createCommandEncoder();
  for (const job of jobs) job.record(encoder);
  return new Float32Array(await download(device, out, encoder));
}

test("a product joins the application's one command buffer, and the queue is left alone", async (t) => {
  const { device } = await requestDevice("plain");
  const queue = Object.getPrototypeOf(device.queue) as GPUQueue;
  const spies = (["submit", "writeBuffer", "onSubmittedWorkDone"] as const).map((name) =>
    t.mock.method(queue, name),
  );
  using context = await borrow(device);
  const [source, a, out] = [floats(context, [1, 2, 3, 4]), blank(context, 4), blank(context, 4)];
  const job = (await context.plan({ m: 2, n: 2, k: 2 })).bind({ a, b: a, out });
  await context.packJob({ n: 2, k: 2 }, { values: a });

  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(source, 0, a, 0, 16);
  const pass = encoder.beginComputePass();
  job.record(pass);
  pass.end();
  assert.deepEqual(
    spies.map((spy) => spy.mock.callCount()),
    [0, 0, 0],
  );
  assertSame(new Float32Array(await download(device, out, encoder)), [7, 10, 15, 22]);
  assert.equal(spies[0]?.mock.callCount(), 1);
});

test("operands, bias and output share one arena, whose other bytes stay", async () => {
  const [m, n, k] = [9, 13, 11];
  const arena = integers(1, 700);
  const buffer = floats(plain, arena);
  const plan = await plain.plan({
    m,
    n,
    k,
    alpha: 2,
    beta: -1,
    a: { offset: 1, transposed: true },
    c: { rowStride: 0 },
    out: { rowStride: 16 },
  });
  const at = (index: number) => ({ buffer, offset: 4 * index });
  const job = plan.bind({ a: buffer, b: at(104), c: at(256), out: at(300) });
  const product = times(view(arena, 1, m, 1), view(arena, n, 1, 104), k);
  const expected = [...arena];
  tabulate(
    m,
    n,
    (i, j) => (expected[300 + 16 * i + j] = 2 * product(i, j) - view(arena, 0, 1, 256)(i, j)),
  );
  assertSame(await resultOf(plain, buffer, job), expected);
});

test("a batch with a shared odd-sized b accumulates in place on the matrix route", async () => {
  const [m, n, k] = [17, 9, 21];
  const [a, b, c] = [integers(2, 2 * m * k), integers(3, k * n), integers(4, 2 * m * n)];
  const plan = await full.plan({
    m,
    n,
    k,
    batch: [2],
    route: "matrix",
    allowF16Operands: true,
    b: { batchStrides: [0] },
    c: {},
  });
  assert.equal(plan.tactic.route, "matrix");
  assert.match(plan.explain({ source: true }), /subgroupMatrixMultiplyAccumulate/);
  const out = floats(full, c);
  const job = plan.bind({ a: floats(full, a), b: floats(full, b), c: out, out });
  const product = times(view(a, k), view(b, n), k);
  assertSame(
    await resultOf(full, out, job, job),
    tabulate(2 * m, n, (i, j) => 2 * product(i, j) + view(c, n)(i, j)),
  );
});

test("one plan serves a range of rows, updated weights, and the backward pass", async () => {
  const [n, k] = [6, 10];
  const [first, second, x] = [integers(5, n * k), integers(6, k * n), integers(7, 4 * k)];
  const { weights, job: packing } = await plain.packJob({ n, k }, { values: floats(plain, first) });
  const plan = await plain.plan({ m: 4, minM: 1, weights });
  const compiled = plain.info.kernelsCompiled;
  const [a, out] = [floats(plain, x), blank(plain, 4 * n)];
  assertSame(await resultOf(plain, out, packing, plan.bind({ m: 3, a, weights, out })), [
    ...tabulate(3, n, times(view(x, k), view(first, 1, k), k)),
    ...Array<number>(n).fill(-1),
  ]);
  const whole = plan.bind({ a, weights, out });
  assert.equal(plain.info.kernelsCompiled, compiled);

  const update = await weights.updateJob(
    { n, k, values: { transposed: true } },
    { values: floats(plain, second) },
  );
  const y = tabulate(4, n, times(view(x, k), view(second, n), k));
  assertSame(await resultOf(plain, out, update, whole), y);

  const backward = (await plain.plan({ m: 4, weights, backward: true })).bind({
    a: out,
    weights,
    out: a,
  });
  assertSame(
    await resultOf(plain, a, backward),
    tabulate(4, k, times(view(y, n), view(second, 1, n), n)),
  );
});

test("weights are quantised at given scales, and rows with given scales and zero points", async () => {
  const [m, n, k] = [2, 3, 8];
  const [w, x] = [integers(8, n * k).map((value) => 2 * value), integers(9, m * k)];
  const desc = { scheme: "q8csw", n, k, scales: {} } as const;
  assert.deepEqual(full.describe(desc).values, { type: "i8", rows: n, columns: k });
  const tensors = { values: blank(full, (n * k) / 4), scales: floats(full, [1, 2, 0.5]) };
  await (
    await full.quantizeJob(desc, { source: floats(full, w), ...tensors, keepScales: true })
  ).run();
  assertSame(
    new Int8Array(await download(full.device, tensors.values)),
    tabulate(n, k, (i, j) => view(w, k)(i, j) / ([1, 2, 0.5][i] ?? NaN)),
  );

  const { weights, job } = await full.packJob(desc, tensors);
  const out = blank(full, m * n);
  const linear = (await full.plan({ m, weights, quantize: "given-rows" })).bind({
    a: floats(full, x),
    weights,
    out,
    aScales: floats(full, [0.5, 1]),
    aZeroPoints: floats(full, [3, 126]),
  });
  const clipped = (i: number, j: number) => Math.min(view(x, k)(i, j), i === 1 ? 1 : Infinity);
  assertSame(
    await resultOf(full, out, job, linear),
    tabulate(m, n, times(clipped, view(w, 1, k), k)),
  );
});

test("a listed tactic that needs a workspace takes the application's, or makes its own", async () => {
  const gemm = { m: 1, n: 8, k: 8192 };
  const [a, b] = [integers(10, gemm.k), integers(11, gemm.k * gemm.n)];
  const split = plain.tactics(gemm).find(({ name }) => name.endsWith(":s2"));
  const plan = await plain.plan({ ...gemm, tactic: split?.name });
  assert.deepEqual(plan.tactic, split);
  assert.ok(plan.workspaceBytes > 0);
  for (const workspace of [blank(plain, plan.workspaceBytes / 4), undefined]) {
    const out = blank(plain, gemm.n);
    const job = plan.bind({ a: floats(plain, a), b: floats(plain, b), out, workspace });
    assertSame(
      await resultOf(plain, out, job),
      tabulate(1, gemm.n, times(view(a, 0), view(b, gemm.n), gemm.k)),
    );
  }
});

test("a job follows the expert ids that are on the GPU, and adds to its residual in place", async () => {
  const [m, n, k, experts] = [5, 7, 12, 3];
  const [x, w, r] = [integers(14, m * k), integers(15, 2 * experts * n * k), integers(16, m * n)];
  const { weights, job: packing } = await plain.packJob(
    { n, k, count: 2 * experts, gated: true },
    { values: floats(plain, w) },
  );
  await packing.run();
  const plan = await plain.plan({ m, weights, activation: "relu", expertIds: {}, residual: {} });
  const [expertIds, out] = [blank(plain, m), blank(plain, m * n)];
  const job = plan.bind({ a: floats(plain, x), weights, expertIds, residual: out, out });
  for (const ids of [
    [2, 0, 0, 1, 2],
    [1, 1, 1, 1, 1],
  ]) {
    plain.device.queue.writeBuffer(expertIds, 0, Int32Array.from(ids));
    plain.device.queue.writeBuffer(out, 0, Float32Array.from(r));
    assertSame(
      await resultOf(plain, out, job),
      tabulate(m, n, (i, j) => gatedByRelu(view(x, k), w, n, k, ids[i])(i, j) + view(r, n)(i, j)),
    );
  }
});

test("zero-sized work records nothing", async (t) => {
  const encoder = plain.device.createCommandEncoder();
  const begin = t.mock.method(
    Object.getPrototypeOf(encoder) as GPUCommandEncoder,
    "beginComputePass",
  );
  const buffer = blank(plain, 16);
  (await plain.plan({ m: 0, n: 4, k: 4 })).bind({ out: buffer }).record(encoder);
  (await plain.plan({ m: 4, n: 4, k: 4, batch: [0] })).bind({ out: buffer }).record(encoder);
  const plan = await plain.plan({ m: 4, minM: 1, n: 4, k: 4 });
  plan.bind({ m: 0, out: buffer }).record(encoder);
  assert.equal(begin.mock.callCount(), 0);
  plan.bind({ m: 1, a: buffer, b: buffer, out: blank(plain, 4) }).record(encoder);
  assert.equal(begin.mock.callCount(), 1);
});

test("the options reach the planner, and a small budget makes several submissions", async (t) => {
  using context = await borrowed("plain", {
    kind: "discrete",
    cores: 7,
    route: "tiled",
    workBudget: 1 << 16,
  });
  assert.deepEqual([context.info.kind, context.info.cores], ["discrete", 7]);
  const [m, n, k] = [300, 70, 16];
  const [a, b, out] = [integers(12, m * k), integers(13, k * n), blank(context, m * n)];
  const plan = await context.plan({ m, n, k });
  assert.equal(plan.tactic.route, "tiled");
  const submit = t.mock.method(Object.getPrototypeOf(context.device.queue) as GPUQueue, "submit");
  const job = plan.bind({ a: floats(context, a), b: floats(context, b), out });
  await job.run();
  assert.ok(job.stepCount > 1);
  assert.equal(submit.mock.callCount(), job.stepCount);
  const expected = tabulate(m, n, times(view(a, k), view(b, n), k));
  assertSame(await resultOf(context, out), expected);

  // The application can submit the same steps itself.
  context.device.queue.writeBuffer(out, 0, new Float32Array(m * n).fill(NaN));
  for (let step = 0; step < job.stepCount; ++step) {
    assert.ok((await resultOf(context, out)).includes(NaN));
    const encoder = context.device.createCommandEncoder();
    job.recordStep(step, encoder);
    context.device.queue.submit([encoder.finish()]);
  }
  assertSame(await resultOf(context, out), expected);
  assert.throws(() => {
    job.recordStep(job.stepCount, context.device.createCommandEncoder());
  }, /the job has \d+ steps/);
});

test("matrices that only the adapter lists are not lost silently", async () => {
  const { matrixUnits, notice } = (await borrow(full.device)).info;
  assert.deepEqual(matrixUnits, []);
  assert.match(notice, /pass its adapter/);
});
