// The plain objects that describe work. native/structs.cpp reads them, and gives the defaults.
import type { Weights } from "./weights.ts";

export type DType = "f32" | "f16" | "bf16" | "i8" | "u8" | "i32";
export type Route = "matrix" | "tiled" | "skinny";
export type Activation = "none" | "relu" | "gelu" | "gelu_tanh" | "silu";
export type DeviceKind = "discrete" | "integrated" | "software";
export type Scheme =
  | "plain"
  | "q4gsw"
  | "q8csw"
  | "qcs4w"
  | "nbits4"
  | "nbits8"
  | "q4_0"
  | "q8_0"
  | "q4_k"
  | "q5_k"
  | "q6_k"
  | "mxfp4";

/**
 * Where a matrix's elements lie, counted in elements. By default it is dense and row-major.
 * A stride of 0 broadcasts.
 */
export interface Layout {
  type?: DType;
  offset?: number;
  /** Makes the default strides column-major. */
  transposed?: boolean;
  rowStride?: number;
  columnStride?: number;
  /**
   * One for each axis of the batch. By default matrices follow one another, but the whole batch
   * shares one whose row or column stride is 0.
   */
  batchStrides?: readonly number[];
}

/** A buffer with STORAGE usage, or its part from a byte offset that is a multiple of 16. */
export type Slice = GPUBuffer | { buffer: GPUBuffer; offset?: number };

/** A byte q stands for scale * (q - zeroPoint). */
export interface Affine {
  scale?: number;
  zeroPoint?: number;
}

/** How to compute a product, apart from its shapes and layouts. */
export interface Arithmetic {
  alpha?: number;
  activation?: Activation;
  /** Lets f32 operands be rounded to f16, to reach the matrix units. */
  allowF16Operands?: boolean;
  /** Lets products of f16 be summed in f16. */
  allowF16Sums?: boolean;
  /**
   * Rounds a float `a` to i8 first: with `aAffine`, with what fits each row's range, or with
   * `aScales` and `aZeroPoints`.
   */
  quantize?: "none" | "fixed" | "per-row" | "given-rows";
  aAffine?: Affine;
  bAffine?: Affine;
  outAffine?: Affine;
  /** Forces a route: failing to use it is an error. */
  route?: Route | "auto";
  /** Forces one of the names that `Context.tactics` lists. */
  tactic?: string;
}

interface Product extends Arithmetic {
  /** Of each of a, b, c, residual and out whose layout gives none. The default is f32. */
  type?: DType;
  m: number;
  /** Makes the plan serve any number of rows from this to `m`. */
  minM?: number;
  /** The sizes of up to six axes. */
  batch?: readonly number[];
  /** [m, k], with a row stride or a column stride of 1. */
  a?: Layout;
  /** [k, n], likewise. With weights, only `batchStrides` is read, in whole matrices. */
  b?: Layout;
  /** [m, n], if there is one. `{ rowStride: 0 }` is a bias. */
  c?: Layout;
  /** [m, n], if there is one. It is added after the activation. */
  residual?: Layout;
  /** [m, n]. It may be c or the residual itself, and overlaps no other input. */
  out?: Layout;
  beta?: number;
  /** [m, 1], and f32 by default. */
  aScales?: Layout;
  /** [m, 1], and f32 by default. */
  aZeroPoints?: Layout;
}

interface LiveOperand {
  n: number;
  k: number;
  weights?: undefined;
}

interface PackedOperand {
  /** b is W transposed, for any weights like these. */
  weights: Weights;
  /** Makes b W itself, which gives the gradient of a linear layer's input. */
  backward?: boolean;
  /**
   * [m, 1] of i32. Each row takes the matrix of the weights that its id names, and is NaN if that
   * names none. A batch with one axis gives each row several experts.
   */
  expertIds?: Layout;
}

/** out = activation(alpha * a b + beta * c) + residual, for each matrix of a batch. */
export type Gemm = Product & (LiveOperand | PackedOperand);

export interface Args {
  /** For a plan with a `minM`. The default is the plan's `m`. */
  m?: number;
  a?: Slice;
  b?: Slice;
  c?: Slice;
  out: Slice;
  /** In place of b. */
  weights?: Weights;
  /** If one is needed and none is given, the job allocates its own. */
  workspace?: Slice;
  aScales?: Slice;
  aZeroPoints?: Slice;
  residual?: Slice;
  expertIds?: Slice;
}

/** One thing for each tensor that a scheme has. */
export interface SchemeTensors<T> {
  values: T;
  scales?: T;
  zeroPoints?: T;
}

/** Constant weights W[n, k]. */
export interface WeightsFormat {
  /** The default is plain: floats, or bytes with no scales. */
  scheme?: Scheme;
  n: number;
  k: number;
  /** The number of matrices. */
  count?: number;
  /** For q4gsw, nbits4 and nbits8. */
  groupSize?: number;
  /**
   * Makes each pair of matrices, a gate Wg and a Wu, into one, whose product is
   * activation(alpha * a Wgᵀ) * (alpha * a Wuᵀ).
   */
  gated?: boolean;
}

/** Plain values and scales are f32 by default, and zero points are u8. */
export type WeightsDesc = WeightsFormat & Partial<SchemeTensors<Layout>>;

export interface TensorShape {
  type: DType;
  rows: number;
  columns: number;
}

export interface QuantizeArgs {
  /** Holds the floats. */
  source: Slice;
  /** [n, k], and f32 by default. */
  floats?: Layout;
  values: Slice;
  scales: Slice;
  /** Reads the scales, and does not write them. */
  keepScales?: boolean;
}

/** One way to run a product: a route, and how its work is cut up. */
export interface Tactic {
  route: Route;
  name: string;
  predictedMicroseconds: number;
}

export interface DeviceInfo {
  name: string;
  kind: DeviceKind;
  cores: number;
  float16: boolean;
  integerDot: boolean;
  calibrated: boolean;
  matrixUnits: { m: number; n: number; k: number; input: DType; sum: DType }[];
  kernelsCompiled: number;
  /** Says which routes are not used, and why. Usually it is empty. */
  notice: string;
}
