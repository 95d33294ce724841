import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { borrow, open, type Context } from "anygemm";
import { borrowed, download, gpu, upload } from "./support/device.ts";
import { assertSame, integers, tensor } from "./support/reference.ts";

const observer = await borrowed("plain");
const { device } = observer;
const heapBytes = (context: Context) => context.handle.runtime.wasm("heapBytes", {});
const x = tensor("f32", [4, 32], integers(1, 128));
const square = upload(device, Float32Array.of(1, 2, 3, 4));

/** Counts the buffers made from now on that have not been destroyed. */
function watchBuffers(t: TestContext): () => number {
  const created = t.mock.method(Object.getPrototypeOf(device) as GPUDevice, "createBuffer");
  const destroyed = t.mock.method(Object.getPrototypeOf(square) as GPUBuffer, "destroy");
  return () => {
    const gone = new Set(destroyed.mock.calls.map((call) => call.this));
    assert.ok(created.mock.callCount() > 0);
    return created.mock.calls.filter((call) => !gone.has(call.result)).length;
  };
}

async function exercise(context: Context): Promise<void> {
  using weights = await context.quantize(x, { scheme: "q4gsw" });
  await context.linear(x, weights);
  await assert.rejects(context.linear(x, weights, { route: "matrix" }));
  await assert.rejects(
    context.pack({
      scheme: "q8csw",
      n: 1,
      k: 4,
      values: new Int8Array(4),
      scales: new Float32Array(2),
    }),
  );
}

test("calls leave no buffer and no heap memory behind, even if they fail", async (t) => {
  const liveBuffers = watchBuffers(t);
  await observer.calibrate();
  await exercise(observer);
  const before = heapBytes(observer);
  for (let i = 0; i < 5; ++i) await exercise(observer);
  assert.deepEqual([liveBuffers(), heapBytes(observer)], [0, before]);
});

test("destroying a context frees all that it made, and spares a borrowed device", async (t) => {
  const liveBuffers = watchBuffers(t);
  const before = heapBytes(observer);
  const context = await borrow(device);
  const weights = await context.quantize(x, { scheme: "q4gsw" });
  const plan = await context.plan({ m: 4, weights });
  assert.ok(heapBytes(observer) > before);
  const pending = context.linear(x, weights);
  context.destroy();
  context.destroy();
  await assert.rejects(pending, /destroyed/);
  assert.deepEqual([liveBuffers(), heapBytes(observer)], [0, before]);
  assert.throws(() => plan.explain(), /destroyed Plan/);
  await assert.rejects(context.plan({ m: 1, n: 1, k: 1 }), /destroyed Context/);
  await exercise(observer);
});

test("a context destroys the device that it opened", async () => {
  const context = await open({ gpu, calibrate: false });
  assert.equal(context.info.calibrated, false);
  context.destroy();
  assert.equal((await context.device.lost).reason, "destroyed");
});

test("a job keeps its plan's kernels and its weights alive", async () => {
  const weights = await observer.pack({ n: 2, k: 2, values: Float32Array.of(1, 3, 2, 4) });
  const plan = await observer.plan({ m: 2, weights });
  const out = upload(device, new Float32Array(4));
  using job = plan.bind({ a: square, weights, out });
  weights.destroy();
  plan.destroy();
  await job.run();
  assertSame(new Float32Array(await download(device, out)), [7, 10, 15, 22]);
});

test("a forgotten job is collected, and the commands that hold it still run", async () => {
  using plan = await observer.plan({ m: 2, n: 2, k: 2 });
  const out = upload(device, new Float32Array(4));
  const encoder = device.createCommandEncoder();
  const before = heapBytes(observer);
  plan.bind({ a: square, b: square, out }).record(encoder);
  assert.ok(heapBytes(observer) > before);
  for (let tries = 0; tries < 100 && heapBytes(observer) > before; ++tries) {
    await setTimeout(10);
    globalThis.gc?.();
  }
  assert.equal(heapBytes(observer), before);
  assertSame(new Float32Array(await download(device, out, encoder)), [7, 10, 15, 22]);
});
