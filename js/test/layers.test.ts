// Residuals, gates and experts, on typed arrays.
import assert from "node:assert/strict";
import { test } from "node:test";
import { borrowed } from "./support/device.ts";
import {
  assertSame,
  encode,
  gatedByRelu,
  integers,
  linearOf,
  tabulate,
  tensor,
  times,
  view,
} from "./support/reference.ts";

const plain = await borrowed("plain");
const full = await borrowed("full");

const [m, n, k, count] = [11, 13, 64, 4];
const x = integers(1, m * k);
// Each group of 32 holds -8 and 7, so q4gsw keeps these weights exactly.
const w = integers(2, count * n * k, -8, 7).map((value, i) => [-8, 7][i % 32] ?? value);
const input = tensor("f16", [m, k], x);

test("a residual follows the bias and the activation, in each matrix of a batch", async () => {
  const [a, bias, r] = [integers(3, 2 * m * k), integers(4, n), integers(5, 2 * m * n)];
  const b = w.slice(0, k * n);
  const out = await plain.matmul(tensor("f32", [2, m, k], a), tensor("f32", [k, n], b), {
    bias: encode("f32", bias),
    activation: "relu",
    residual: tensor("f16", [2, m, n], r),
  });
  const ab = times(view(a, k), view(b, n), k);
  assertSame(
    out.data,
    tabulate(2 * m, n, (i, j) => Math.max(ab(i, j) + view(bias, 0)(i, j), 0) + view(r, n)(i, j)),
  );
});

for (const [context, route] of [
  [full, "matrix"],
  [plain, "tiled"],
  [plain, "skinny"],
] as const) {
  test(`gated weights on the ${route} route`, async () => {
    const values = encode("f16", w.slice(0, 2 * n * k));
    using weights = await context.pack({ n, k, count: 2, gated: true, values });
    const out = await context.linear(input, weights, { activation: "relu", route });
    assert.deepEqual(out.shape, [m, n]);
    assertSame(out.data, tabulate(m, n, gatedByRelu(view(x, k), w, n, k)));
  });

  test(`three quantised, gated experts a row, with a residual, on the ${route} route`, async () => {
    using weights = await context.quantize(tensor("f32", [count, n, k], w), {
      scheme: "q4gsw",
      groupSize: undefined, // As for any option, this asks for the default.
      gated: true,
    });
    assert.equal(weights.count, 2);
    const top = 3;
    const [ids, r] = [integers(6, m * top, 0, 1), integers(7, m * top * n)];
    const out = await context.linear(input, weights, {
      activation: "relu",
      expertIds: tensor("i32", [m, top], ids),
      residual: tensor("f32", [m, top, n], r),
      route,
    });
    assert.deepEqual(out.shape, [m, top, n]);
    assertSame(
      out.data,
      tabulate(
        m * top,
        n,
        (i, j) =>
          gatedByRelu(view(x, k), w, n, k, ids[i])(Math.floor(i / top), j) + view(r, n)(i, j),
      ),
    );
  });
}

test("an expert may have no rows, and an id that names none gives NaN", async () => {
  using weights = await plain.pack({ n, k, count, values: encode("f32", w) });
  const ids = [3, 0, 0, -1, 3, 1, count, 0, 1, 3, 3];
  const out = await plain.linear(input, weights, { expertIds: tensor("i32", [m], ids) });
  assert.deepEqual(out.shape, [m, n]);
  // Beyond the weights, the reference reads NaN.
  assertSame(
    out.data,
    tabulate(m, n, (i, j) => linearOf(view(x, k), w, n, k, ids[i])(i, j)),
  );
});

test("ids, residuals and pairs that do not fit are refused", async () => {
  using weights = await plain.pack({ n, k, count, values: encode("f32", w) });
  const zeros = (type: "i32" | "f32", ...shape: number[]) =>
    tensor(type, shape, Array<number>(shape.reduce((a, b) => a * b)).fill(0));
  for (const [options, message] of [
    [{}, /hold 4 matrices; give expertIds/],
    [{ expertIds: zeros("f32", m) }, /expected an Int32Array/],
    [{ expertIds: zeros("i32", 2, m) }, /expertIds is \[2, 11\]/],
    [{ expertIds: zeros("i32", m, 2, 1) }, /expertIds is \[11, 2, 1\]/],
    [{ expertIds: zeros("i32", m), residual: zeros("f32", n, m) }, /the result is \[11, 13\]/],
  ] as const) {
    await assert.rejects(plain.linear(input, weights, options), {
      code: "invalid-argument",
      message,
    });
  }
  await assert.rejects(plain.pack({ n: 1, k: 1, gated: true, values: Float32Array.of(1) }), {
    code: "invalid-argument",
    message: /come in pairs/,
  });
});
