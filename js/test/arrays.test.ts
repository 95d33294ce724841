// The calls on typed arrays.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open, type DType, type Route } from "anygemm";
import { borrowed, gpu } from "./support/device.ts";
import {
  assertSame,
  encode,
  integers,
  tabulate,
  tensor,
  times,
  view,
} from "./support/reference.ts";
import { K, N, SAMPLES } from "./support/schemes.ts";

const full = await open({ gpu });
const plain = await borrowed("plain");
after(() => {
  full.destroy();
});

test("a device of the package's own is calibrated, and keeps its matrix units", () => {
  const { calibrated, notice, matrixUnits, float16, integerDot } = full.info;
  assert.deepEqual([calibrated, notice, float16, integerDot], [true, "", true, true]);
  assert.ok(matrixUnits.some((unit) => unit.input === "f16" && unit.sum === "f32"));
  assert.deepEqual(
    [plain.info.calibrated, plain.info.float16, plain.info.matrixUnits],
    [false, false, []],
  );
});

const [m, n, k] = [19, 37, 45];
const [a, b] = [integers(1, m * k), integers(2, k * n)];
const ab = times(view(a, k), view(b, n), k);

for (const [level, type, route] of [
  ["full", "f16", "matrix"],
  ["full", "i8", "matrix"],
  ["full", "f16", "tiled"],
  ["full", "f32", "skinny"],
  ["plain", "f32", "tiled"],
  ["plain", "f16", "skinny"],
  ["plain", "bf16", "tiled"],
  ["plain", "i8", "tiled"],
] satisfies [string, DType, Route][]) {
  test(`matmul of ${type} on the ${route} route of a ${level} device`, async () => {
    const context = level === "full" ? full : plain;
    const outType = type === "i8" ? "i32" : type;
    const out = await context.matmul(tensor(type, [m, k], a), tensor(type, [k, n], b), {
      route,
      outType,
    });
    assert.deepEqual([out.shape, out.type], [[m, n], outType]);
    assertSame(out.data, [...encode(outType, tabulate(m, n, ab))]);
  });
}

test("matmul broadcasts batches, and drops the axes of vectors", async () => {
  const [x, y] = [integers(3, 2 * 4 * 5), integers(4, 3 * 5 * 6)];
  const out = await full.matmul(tensor("f32", [2, 1, 4, 5], x), tensor("f32", [3, 5, 6], y));
  assert.deepEqual(out.shape, [2, 3, 4, 6]);
  const pair = (i: number, j: number) =>
    tabulate(4, 6, times(view(x, 5, 1, 20 * i), view(y, 6, 1, 30 * j), 5));
  assertSame(
    out.data,
    [0, 1].flatMap((i) => [0, 1, 2].flatMap((j) => pair(i, j))),
  );

  const vector = tensor("f32", [3], [1, 2, 3]);
  assert.deepEqual(await full.matmul(vector, vector), {
    data: Float32Array.of(14),
    shape: [],
    type: "f32",
  });
});

test("a view into a larger array is read from its own start, and only during the call", async () => {
  const data = Float32Array.of(9, 1, 2, 3, 9).subarray(1, 4);
  const pending = full.matmul({ data, shape: [3] }, { data, shape: [3] });
  data.fill(0);
  assertSame((await pending).data, [14]);
});

test("each activation follows the bias", async () => {
  const x = tensor("f32", [1, 1], [1]);
  using weights = await full.pack({ n: 2, k: 1, values: Float32Array.of(-3, 1) });
  // At -1 and 2, to the 6 places that the comparison keeps. The two forms of GELU differ in the 4th.
  const known = {
    relu: [0, 2],
    gelu: [-0.158655, 1.9545],
    gelu_tanh: [-0.158808, 1.954598],
    silu: [-0.268941, 1.761594],
  };
  for (const activation of Object.keys(known) as (keyof typeof known)[]) {
    const { data } = await full.linear(x, weights, { bias: Float32Array.of(2, 1), activation });
    assertSame(
      Array.from(data, (y) => Number(y.toFixed(6))),
      known[activation],
    );
  }
});

const rows = 10;
const x = integers(5, rows * K);

for (const { arrays, w } of SAMPLES) {
  const expected = tabulate(
    rows,
    N,
    times(view(x, K), (i, j) => w(j, i), K),
  );
  for (const [context, route] of [
    [full, "matrix"],
    [plain, "auto"],
  ] as const) {
    test(`${String(arrays.scheme)} weights on the ${route} route`, async () => {
      using weights = await context.pack(arrays);
      const out = await context.linear(tensor("f16", [2, rows / 2, K], x), weights, { route });
      assert.deepEqual(out.shape, [2, rows / 2, N]);
      assertSame(out.data, expected);
    });
  }
}

test("floats that a scheme can hold survive quantising, as do activations that fill i8", async () => {
  // Each row spans the codes' whole range, so that its scale is exact.
  const filling = (seed: number, length: number, least: number, most: number) =>
    integers(seed, length * 32, least, most).map((value, i) => [least, most][i % 32] ?? value);
  const input = filling(6, 3, -128, 127);
  for (const [scheme, least, most] of [
    ["q4gsw", -8, 7],
    ["q8csw", -127, 127],
  ] as const) {
    const w = filling(7, N, least, most).map((value) => value / 4);
    using weights = await full.quantize(tensor("f32", [N, 32], w), { scheme });
    const out = await full.linear(tensor("f32", [3, 32], input), weights, { quantize: "per-row" });
    assertSame(out.data, tabulate(3, N, times(view(input, 32), view(w, 1, 32), 32)));
  }
});

test("bytes in and out follow their scales and zero points", async () => {
  const shifted = (values: number[], zeroPoint: number) => values.map((value) => value + zeroPoint);
  const out = await plain.matmul(
    tensor("u8", [m, k], shifted(a, 100)),
    tensor("i8", [k, n], shifted(b, -5)),
    {
      aAffine: { scale: 0.5, zeroPoint: 100 },
      bAffine: { scale: 4, zeroPoint: -5 },
      outAffine: { scale: 2, zeroPoint: 30 },
      outType: "u8",
    },
  );
  assertSame(
    out.data,
    tabulate(m, n, (i, j) => Math.min(Math.max(ab(i, j) + 30, 0), 255)),
  );
});

test("empty results are empty, and empty sums leave the bias", async () => {
  const none = (...shape: number[]) => tensor("f32", shape, []);
  assert.deepEqual(await full.matmul(none(0, 2), tensor("f32", [2, 1], [1, 2])), {
    data: new Float32Array(),
    shape: [0, 1],
    type: "f32",
  });
  assertSame(
    (await full.matmul(none(2, 0), none(0, 2), { bias: Float32Array.of(5, 6) })).data,
    [5, 6, 5, 6],
  );
});
