// Data on the host.
/// <reference lib="esnext.float16" preserve="true" />
import { AnygemmError, demand } from "./errors.ts";
import type { DType } from "./types.ts";

/** The typed array that results of each type come in. bf16 is its bits. */
export interface ArrayOf {
  f32: Float32Array;
  f16: Float16Array;
  bf16: Uint16Array;
  i8: Int8Array;
  u8: Uint8Array;
  i32: Int32Array;
}

export type TypedArray = ArrayOf[DType];

export interface Elements {
  data: TypedArray;
  /** Needed only for a Uint16Array, which holds the bits of f16 or of bf16. */
  type?: DType;
}

/** Dense and row-major. */
export interface Tensor extends Elements {
  shape: readonly number[];
}

export interface Result<T extends DType> extends Tensor {
  data: ArrayOf[T];
  type: T;
}

const ARRAY_NAMES = {
  f32: "Float32Array",
  f16: "Float16Array",
  bf16: "Uint16Array",
  i8: "Int8Array",
  u8: "Uint8Array",
  i32: "Int32Array",
} as const;

export function arrayClass(type: DType): {
  new (bytes: ArrayBuffer): TypedArray;
  BYTES_PER_ELEMENT: number;
} {
  demand(type in ARRAY_NAMES, `unknown type '${type}'`);
  const name = ARRAY_NAMES[type];
  if (name in globalThis) return globalThis[name];
  throw new AnygemmError("unsupported", `${type} results need ${name}, which this runtime lacks`);
}

export function product(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total * size, 1);
}

export function shapeText(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

/** Finds the type, and checks it against the array. */
export function elementsOf(
  given: TypedArray | Elements | undefined,
  name: string,
): Required<Elements> {
  const { data, type }: Partial<Elements> = ArrayBuffer.isView(given)
    ? { data: given }
    : (given ?? {});
  demand(data !== undefined && ArrayBuffer.isView(data), `${name} has no typed array as its data`);
  const kind = data[Symbol.toStringTag];
  const [own] = (Object.keys(ARRAY_NAMES) as DType[]).filter((key) => ARRAY_NAMES[key] === kind);
  demand(
    own !== undefined,
    `${name} is a ${kind}; expected one of ${Object.values(ARRAY_NAMES).join(", ")}`,
  );
  if (kind === "Uint16Array") {
    demand(
      type === "f16" || type === "bf16",
      `${name} is a Uint16Array, so its type must be f16 or bf16`,
    );
    return { data, type };
  }
  demand((type ?? own) === own, `${name} is a ${kind}, which cannot hold ${String(type)}`);
  return { data, type: own };
}

export function checkedTensor(given: Tensor, name: string): Required<Tensor> {
  const { data, type } = elementsOf(given, name);
  const { shape } = given;
  const isShape =
    Array.isArray(shape) &&
    shape.length > 0 &&
    shape.every((size) => Number.isInteger(size) && size >= 0);
  demand(isShape, `${name}.shape must list one or more whole numbers`);
  demand(
    data.length === product(shape),
    `${name} has ${data.length} elements, and its shape is ${shapeText(shape)}`,
  );
  return { data, type, shape };
}
