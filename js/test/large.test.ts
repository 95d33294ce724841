// Tensors that are larger than one binding.
import assert from "node:assert/strict";
import { test } from "node:test";
import { borrowed } from "./support/device.ts";
import {
  assertSame,
  integers,
  linearOf,
  tabulate,
  tensor,
  times,
  view,
} from "./support/reference.ts";

const context = await borrowed("plain");
const binding = context.device.limits.maxStorageBufferBindingSize;

test("a result that is larger than a binding is right everywhere", async () => {
  const [m, n, k] = [8200, 4099, 2];
  const [a, b] = [integers(1, m * k), integers(2, k * n)];
  const { data } = await context.matmul(tensor("f32", [m, k], a), tensor("f32", [k, n], b));
  assert.ok(data.byteLength > binding);
  const ab = times(view(a, k), view(b, n), k);
  assert.equal(
    data.findIndex((value, i) => value !== ab(Math.floor(i / n), i % n)),
    -1,
  );
});

test("weights that are larger than a binding are packed and multiplied", async () => {
  const [n, k] = [8200, 4096];
  // A prime period, so that no row repeats another.
  const period = Float32Array.from(integers(3, 10007));
  const values = new Float32Array(n * k);
  for (let i = 0; i < values.length; i += period.length) {
    values.set(period.subarray(0, values.length - i), i);
  }
  using weights = await context.pack({ n, k, values });
  assert.ok(weights.byteLength > binding);
  using plan = await context.plan({ m: 1, weights });
  assert.match(plan.explain(), /^pieces/m);
  const x = integers(4, k);
  const { data } = await context.linear(tensor("f32", [k], x), weights);
  assertSame(data, tabulate(1, n, linearOf(view(x, k), values, n, k)));
});
