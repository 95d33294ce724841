// Operands are small whole numbers, so that every sum is exact and results need no tolerance.
import assert from "node:assert/strict";
import type { ArrayOf, DType, Tensor } from "anygemm";

/** Whole numbers from `least` to `most`, the same for the same seed. */
export function integers(seed: number, length: number, least = -3, most = 3): number[] {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return Array.from({ length }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return least + Math.floor((state / 2 ** 32) * (most - least + 1));
  });
}

export function encode<T extends DType>(type: T, values: number[]): ArrayOf[T] {
  const encoders: { [Type in DType]: () => ArrayOf[Type] } = {
    f32: () => Float32Array.from(values),
    f16: () => Float16Array.from(values),
    bf16: () =>
      Uint16Array.from(new Uint32Array(Float32Array.from(values).buffer), (bits) => bits >>> 16),
    i8: () => Int8Array.from(values),
    u8: () => Uint8Array.from(values),
    i32: () => Int32Array.from(values),
  };
  return encoders[type]();
}

export function tensor(type: DType, shape: number[], values: number[]): Tensor {
  return { data: encode(type, values), type, shape };
}

export type Matrix = (row: number, column: number) => number;

export function view(
  values: ArrayLike<number>,
  rowStride: number,
  columnStride = 1,
  offset = 0,
): Matrix {
  return (row, column) => values[offset + row * rowStride + column * columnStride] ?? NaN;
}

export function tabulate(rows: number, columns: number, matrix: Matrix): number[] {
  return Array.from({ length: rows * columns }, (_, i) =>
    matrix(Math.floor(i / columns), i % columns),
  );
}

export function times(a: Matrix, b: Matrix, k: number): Matrix {
  return (row, column) => {
    let sum = 0;
    for (let i = 0; i < k; ++i) sum += a(row, i) * b(i, column);
    return sum;
  };
}

/** x Wᵀ, for one of the matrices in W[count, n, k]. */
export function linearOf(x: Matrix, w: ArrayLike<number>, n: number, k: number, index = 0): Matrix {
  return times(x, view(w, 1, k, index * n * k), k);
}

export function gatedByRelu(x: Matrix, w: number[], n: number, k: number, pair = 0): Matrix {
  const [gate, up] = [linearOf(x, w, n, k, 2 * pair), linearOf(x, w, n, k, 2 * pair + 1)];
  return (row, column) => Math.max(gate(row, column), 0) * up(row, column);
}

/** Zeros of either sign count as equal. */
export function assertSame(actual: Iterable<number>, expected: number[]): void {
  assert.deepEqual(
    Array.from(actual, (value) => value + 0),
    expected.map((value) => value + 0),
  );
}
