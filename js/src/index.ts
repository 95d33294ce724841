/// <reference lib="esnext.disposable" preserve="true" />
export type { LinearOptions, ProductOptions } from "./array-products.ts";
export type { QuantizeOptions, WeightsArrays } from "./array-weights.ts";
export type { Context } from "./context.ts";
export { deviceDescriptor } from "./description.ts";
export { AnygemmError, type ErrorCode } from "./errors.ts";
export type { Job } from "./job.ts";
export { borrow, open, type BorrowOptions, type ContextOptions, type OpenOptions } from "./open.ts";
export type { Plan } from "./plan.ts";
export type { ArrayOf, Elements, Result, Tensor, TypedArray } from "./tensor.ts";
export type * from "./types.ts";
export type { Packing, Weights } from "./weights.ts";
