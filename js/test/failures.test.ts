import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { AnygemmError, borrow, open, type Context, type ErrorCode } from "anygemm";
import { borrowed, gpu, MAP_READ, upload } from "./support/device.ts";
import { assertSame, tensor } from "./support/reference.ts";

const context = await borrowed("plain");
const square = tensor("f16", [2, 2], [1, 2, 3, 4]);
const gemm = { m: 2, n: 2, k: 2 };
const buffer = (owner = context) => upload(owner.device, new Float32Array(4));
const methodsOf = (owner: Context) => Object.getPrototypeOf(owner.device) as GPUDevice;

async function fails(code: ErrorCode, message: RegExp, call: () => unknown): Promise<void> {
  await assert.rejects(
    async () => await call(),
    (error) => {
      assert.ok(error instanceof AnygemmError, String(error));
      assert.match(error.message, message);
      assert.equal(error.code, code);
      return true;
    },
  );
}

async function assertWorks(owner: Context): Promise<void> {
  assertSame((await owner.matmul(square, square)).data, [7, 10, 15, 22]);
}

/** Changes the WGSL that the device is given, as a faulty driver might. */
function tamper(t: TestContext, owner: Context, change: (code: string) => string) {
  const compile = owner.device.createShaderModule.bind(owner.device);
  return t.mock.method(
    methodsOf(owner),
    "createShaderModule",
    ({ code }: GPUShaderModuleDescriptor) => compile({ code: change(code) }),
  );
}

test("bad arguments are named", async () => {
  const plan = await context.plan(gemm);
  const [a, out] = [buffer(), buffer()];
  const weights = await context.pack({ n: 2, k: 2, values: new Float32Array(4) });
  const unusable = context.device.createBuffer({ size: 16, usage: MAP_READ });
  const planWith = (changes: object) => () => context.plan({ ...gemm, ...changes });
  const bindWith = (changes: object) => () => plan.bind({ a, b: a, out, ...changes });
  const cases: [RegExp, () => unknown][] = [
    [/gemm.m is -1; expected at least 0/, planWith({ m: -1 })],
    [/gemm.k is 1.5; expected a whole number/, planWith({ k: 1.5 })],
    [/gemm.n is undefined/, planWith({ n: undefined })],
    [/gemm.alpha is '2'; expected a number/, planWith({ alpha: "2" })],
    [/gemm.a is null; expected an object/, planWith({ a: null })],
    [/gemm has the unknown property 'activaton'/, planWith({ activaton: "relu" })],
    [/gemm.a.type is 'f64'; expected one of f32, f16/, planWith({ a: { type: "f64" } })],
    [/gemm.batch has 7 items/, planWith({ batch: [1, 1, 1, 1, 1, 1, 1] })],
    [
      /gemm.b.batchStrides is an array; expected 2 strides/,
      planWith({ batch: [2, 2], b: { batchStrides: [0] } }),
    ],
    [
      /needs a row stride or a column stride of 1/,
      planWith({ a: { rowStride: 4, columnStride: 2 } }),
    ],
    [/not a Weights object/, planWith({ weights: a })],
    [/another context/, async () => (await borrow(context.device)).plan({ m: 1, weights })],
    [/out .* overlaps a/, bindWith({ out: a })],
    [/needs a buffer of 32 bytes/, bindWith({ b: { buffer: a, offset: 16 } })],
    [/args.b is an object; expected a GPUBuffer with STORAGE/, bindWith({ b: unusable })],
    [/args.b.buffer is an object; expected a GPUBuffer/, bindWith({ b: new Float32Array(4) })],
    [/b.buffer is NULL/, bindWith({ b: undefined })],
    [/only for 2 rows/, bindWith({ m: 1 })],
    [
      /cannot multiply \[2, 2\] by \[3\]/,
      () => context.matmul(square, tensor("f16", [3], [1, 2, 3])),
    ],
    [
      /b has 4 elements, and its shape is \[2, 3\]/,
      () => context.matmul(square, { ...square, shape: [2, 3] }),
    ],
    [
      /its type must be f16 or bf16/,
      () => context.matmul(square, { data: new Uint16Array(2), shape: [2] }),
    ],
    [
      /a is a Float64Array/,
      () => context.matmul({ data: new Float64Array(2) as never, shape: [2] }, square),
    ],
    [
      /bias has 3 elements; expected 2/,
      () => context.linear(square, weights, { bias: new Float32Array(3) }),
    ],
    [
      /values has 17 elements; expected 18/,
      () => context.pack({ scheme: "q4_0", n: 1, k: 32, values: new Uint8Array(17) }),
    ],
    [
      /q8csw needs scales/,
      () => context.pack({ scheme: "q8csw", n: 1, k: 4, values: new Int8Array(4) }),
    ],
    [/not a GPUDevice/, () => borrow(undefined as never)],
    [/unknown property 'core'/, () => borrow(context.device, { core: 1 } as object)],
  ];
  for (const [message, call] of cases) await fails("invalid-argument", message, call);
  await fails("unsupported", /no usable matrix units/, planWith({ route: "matrix" }));
  await assertWorks(context);
});

test("having no WebGPU, or no adapter, is an error that says so", async (t) => {
  await fails("no-device", /WebGPU is not available/, () => open());
  t.mock.method(Object.getPrototypeOf(gpu) as GPU, "requestAdapter", () => Promise.resolve(null));
  await fails("no-device", /no adapter/, () => open({ gpu }));
});

test("WebGPU's validation errors reject the call that caused them", async () => {
  const plan = await context.plan(gemm);
  const a = buffer();
  const foreign = plan.bind({ a, b: a, out: buffer(await borrowed("plain")) });
  await fails("validation", /cannot be used with/, () => foreign.ready);
  await fails("validation", /cannot be used with/, () => foreign.run());

  const job = plan.bind({ a, b: a, out: buffer() });
  a.destroy();
  await fails("validation", /destroyed/, () => job.run());
  await assertWorks(context);
});

test("a lack of memory is an error, after which the context still works", async (t) => {
  const long = (...shape: number[]) => ({ data: new Float32Array(1 << 14), shape });
  await fails("out-of-memory", /exceeds the device's/, () =>
    context.pack({ n: 1 << 14, k: 1 << 13, values: new Float32Array(1 << 27) }),
  );
  await fails("out-of-memory", /exceeds the device's/, () =>
    context.matmul(long(1 << 14, 1), long(1, 1 << 14)),
  );

  // No test can exhaust memory safely, so its effects are mocked: an invalid buffer, and a report.
  const create = context.device.createBuffer.bind(context.device);
  const buffers = t.mock.method(methodsOf(context), "createBuffer");
  buffers.mock.mockImplementationOnce((descriptor) => create({ ...descriptor, usage: 0 }));
  const pop = context.device.popErrorScope.bind(context.device);
  const scopes = t.mock.method(methodsOf(context), "popErrorScope");
  scopes.mock.mockImplementationOnce(() => pop().then(() => ({ message: "no room" })));
  await fails("out-of-memory", /no room/, () => context.matmul(square, square));
  await assertWorks(context);
});

test("device loss fails the calls in flight, and all later ones", async () => {
  const doomed = await borrowed("plain");
  const a = buffer(doomed);
  const plan = await doomed.plan(gemm);
  const job = plan.bind({ a, b: a, out: buffer(doomed) });
  const encoder = doomed.device.createCommandEncoder();
  const inFlight = [
    job.run(),
    doomed.matmul(square, square),
    doomed.plan({ m: 64, n: 64, k: 64 }),
    doomed.calibrate(),
  ];
  doomed.device.destroy();
  await Promise.all(inFlight.map((call) => fails("device-lost", /lost/, () => call)));
  await fails("device-lost", /lost/, () => plan.bind({ a, b: a, out: a }));
  await fails("device-lost", /lost/, () => {
    job.record(encoder);
  });
  await fails("device-lost", /lost/, () => borrow(doomed.device));
  doomed.destroy();
});

test("a kernel that fails to compile moves planning to the next route", async (t) => {
  const owner = await borrowed("full");
  const large = { m: 256, n: 256, k: 256, type: "f16" } as const;
  const [best] = owner.tactics(large);
  assert.equal(best?.route, "matrix");
  tamper(t, owner, (code) => code.replace("subgroupMatrixLoad", "unknownFunction"));
  await fails("internal", /unknownFunction/, () => owner.plan({ ...large, tactic: best.name }));
  assert.equal(owner.info.notice, "");

  for (const plan of await Promise.all([owner.plan(large), owner.plan(large)]))
    assert.notEqual(plan.tactic.route, "matrix");
  assert.match(owner.info.notice, /not using the matrix route: .*unknownFunction/s);
  await fails("unsupported", /cannot run on matrix/, () =>
    owner.plan({ ...large, route: "matrix" }),
  );
  await assertWorks(owner);
});

test("if no pipeline can be made, planning and packing end with the reason", async (t) => {
  const owner = await borrowed("plain");
  t.mock.method(methodsOf(owner), "createComputePipelineAsync", () =>
    Promise.reject(new Error("the driver refused")),
  );
  await fails("internal", /the driver refused/, () =>
    owner.pack({ n: 1, k: 1, values: Float32Array.of(1) }),
  );
  await fails("unsupported", /the driver refused/, () => owner.plan(gemm));
});

test("calibration drops a route that gives wrong answers", async (t) => {
  const owner = await borrowed("full");
  tamper(t, owner, (code) => code.replace(/^.*subgroupMatrixStore.*$/gm, ""));
  await owner.calibrate();
  const { calibrated, matrixUnits, notice } = owner.info;
  assert.deepEqual([calibrated, matrixUnits], [true, []]);
  assert.match(notice, /not using matrix.*wrong answer/);
  await assertWorks(owner);
});
