// Products of typed arrays: upload, plan, run and read back.
import type { Context } from "./context.ts";
import { demand } from "./errors.ts";
import { Scratch } from "./scratch.ts";
import {
  arrayClass,
  checkedTensor,
  elementsOf,
  product,
  shapeText,
  type ArrayOf,
  type Elements,
  type Result,
  type Tensor,
  type TypedArray,
} from "./tensor.ts";
import type { Arithmetic, DType, Gemm, Layout } from "./types.ts";
import { Weights } from "./weights.ts";

export interface ProductOptions<T extends DType> extends Arithmetic {
  /** One value for each column of the result, added before the activation. */
  bias?: TypedArray | Elements;
  /** Has the result's shape, and is added after the activation. */
  residual?: Tensor;
  /** The default is f32. */
  outType?: T;
}

export interface LinearOptions<T extends DType> extends ProductOptions<T> {
  /**
   * Which of the weights' matrices each row of x takes, as i32. With one more axis than those rows
   * have, each row takes several, and the result has that axis too.
   */
  expertIds?: Tensor;
}

function sameShape(a: readonly number[], b: readonly number[]): boolean {
  return shapeText(a) === shapeText(b);
}

async function multiply<T extends DType>(
  context: Context,
  gemm: Gemm,
  operands: { a: TypedArray; b?: TypedArray; expertIds?: TypedArray; n: number; shape: number[] },
  { bias, residual: addend, outType = "f32" as T, ...arithmetic }: ProductOptions<T>,
): Promise<Result<T>> {
  const { n, shape } = operands;
  const c = bias === undefined ? undefined : elementsOf(bias, "bias");
  if (c) demand(c.data.length === n, `bias has ${c.data.length} elements; expected ${n}`);
  const residual = addend === undefined ? undefined : checkedTensor(addend, "residual");
  if (residual) {
    demand(
      sameShape(residual.shape, shape),
      `residual is ${shapeText(residual.shape)}, and the result is ${shapeText(shape)}`,
    );
  }
  const ResultArray = arrayClass(outType);
  const bytes = product(shape) * ResultArray.BYTES_PER_ELEMENT;

  const { gpu } = context.handle.runtime;
  return Scratch.during(gpu, async (scratch) => {
    // Uploading comes before any wait, so that the caller may reuse the arrays at once.
    const upload = (data?: TypedArray) => data && scratch.upload(data);
    const inputs = {
      a: upload(operands.a),
      b: upload(operands.b),
      c: upload(c?.data),
      residual: upload(residual?.data),
      expertIds: upload(operands.expertIds),
    };
    const layouts = {
      c: c && { type: c.type, rowStride: 0 },
      residual: residual && { ...gemm.out, type: residual.type },
      out: { ...gemm.out, type: outType },
    };
    const plan = scratch.keep(await context.plan({ ...arithmetic, ...gemm, ...layouts }));
    const out = scratch.allocate(bytes);
    await scratch.keep(plan.bind({ ...inputs, out, weights: gemm.weights })).run();
    return {
      data: new ResultArray(await gpu.read(out, bytes)) as ArrayOf[T],
      shape,
      type: outType,
    };
  });
}

/** The strides of a dense tensor's leading axes, once they are broadcast to `rank` of them. */
function batchStrides(shape: readonly number[], rank: number): number[] {
  const strides = shape
    .slice(0, -2)
    .map((size, axis) => (size === 1 ? 0 : product(shape.slice(axis + 1))));
  return [...Array<number>(rank - strides.length).fill(0), ...strides];
}

export async function matmul<T extends DType>(
  context: Context,
  left: Tensor,
  right: Tensor,
  options: ProductOptions<T>,
): Promise<Result<T>> {
  const [a, b] = [checkedTensor(left, "a"), checkedTensor(right, "b")];
  const aShape = a.shape.length > 1 ? a.shape : [1, ...a.shape];
  const bShape = b.shape.length > 1 ? b.shape : [...b.shape, 1];
  const [m, k, depth, n] = [...aShape.slice(-2), ...bShape.slice(-2)] as [
    number,
    number,
    number,
    number,
  ];
  const mismatch = `cannot multiply ${shapeText(a.shape)} by ${shapeText(b.shape)}`;
  demand(k === depth, mismatch);

  const rank = Math.max(aShape.length, bShape.length) - 2;
  const batch = Array.from({ length: rank }, (_, axis) => {
    const [ofA = 1, ofB = 1] = [aShape, bShape].map((shape) => shape.at(axis - rank - 2));
    demand(ofA === ofB || ofA === 1 || ofB === 1, mismatch);
    return ofA === 1 ? ofB : ofA;
  });
  const shape = [...batch, ...(a.shape.length > 1 ? [m] : []), ...(b.shape.length > 1 ? [n] : [])];
  const layouts = {
    a: { type: a.type, batchStrides: batchStrides(aShape, rank) },
    b: { type: b.type, batchStrides: batchStrides(bShape, rank) },
  };
  return multiply(
    context,
    { m, n, k, batch, ...layouts },
    { a: a.data, b: b.data, n, shape },
    options,
  );
}

/** Gives each row `top` experts, as a batch whose results lie side by side. */
function routedLayouts(top: number, n: number) {
  const interleaved = (width: number): Layout => ({
    rowStride: top * width,
    batchStrides: [width],
  });
  return { batch: [top], a: { batchStrides: [0] }, expertIds: interleaved(1), out: interleaved(n) };
}

export async function linear<T extends DType>(
  context: Context,
  input: Tensor,
  weights: Weights,
  { expertIds, ...options }: LinearOptions<T>,
): Promise<Result<T>> {
  const x = checkedTensor(input, "x");
  demand(weights instanceof Weights, "weights is not a Weights object; pack it first");
  const { n, k, count } = weights;
  demand(
    x.shape.at(-1) === k,
    `x is ${shapeText(x.shape)}, and the weights are ${shapeText([n, k])}`,
  );
  const rows = x.shape.slice(0, -1);
  const gemm = { m: product(rows), weights, type: x.type };
  if (expertIds === undefined) {
    demand(count === 1, `the weights hold ${count} matrices; give expertIds, or use plan()`);
    return multiply(context, gemm, { a: x.data, n, shape: [...rows, n] }, options);
  }

  const ids = checkedTensor(expertIds, "expertIds");
  demand(ids.type === "i32", `expertIds is ${ids.type}; expected an Int32Array`);
  const [top = 1, ...beyond] = ids.shape.slice(rows.length);
  demand(
    sameShape(ids.shape.slice(0, rows.length), rows) && beyond.length === 0,
    `expertIds is ${shapeText(ids.shape)}; expected x's ${shapeText(rows)}, or that and one more axis`,
  );
  return multiply(
    context,
    { ...gemm, ...routedLayouts(top, n) },
    { a: x.data, expertIds: ids.data, n, shape: [...ids.shape, n] },
    options,
  );
}
