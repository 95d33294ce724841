// Weights from typed arrays.
import type { Context } from "./context.ts";
import { demand } from "./errors.ts";
import { Scratch } from "./scratch.ts";
import {
  checkedTensor,
  elementsOf,
  shapeText,
  type Elements,
  type Tensor,
  type TypedArray,
} from "./tensor.ts";
import type { SchemeTensors, Slice, WeightsDesc, WeightsFormat } from "./types.ts";
import type { Weights } from "./weights.ts";

/** A scheme's tensors, dense and as their producer writes them. */
export type WeightsArrays = WeightsFormat & SchemeTensors<TypedArray | Elements>;

export type QuantizeOptions = Pick<WeightsFormat, "gated"> &
  ({ scheme: "q4gsw"; groupSize?: number } | { scheme: "q8csw" });

async function packNow(
  context: Context,
  scratch: Scratch,
  desc: WeightsDesc,
  sources: SchemeTensors<Slice>,
): Promise<Weights> {
  const { weights, job } = await context.packJob(desc, sources);
  try {
    await scratch.keep(job).run();
    return weights;
  } catch (error) {
    weights.destroy();
    throw error;
  }
}

export async function pack(
  context: Context,
  { values, scales, zeroPoints, ...format }: WeightsArrays,
): Promise<Weights> {
  const tensors = {
    values: elementsOf(values, "values"),
    scales: scales && elementsOf(scales, "scales"),
    zeroPoints: zeroPoints && elementsOf(zeroPoints, "zeroPoints"),
  };
  const each = <T>(convert: (tensor: Required<Elements>, name: keyof typeof tensors) => T) => ({
    values: convert(tensors.values, "values"),
    scales: tensors.scales && convert(tensors.scales, "scales"),
    zeroPoints: tensors.zeroPoints && convert(tensors.zeroPoints, "zeroPoints"),
  });
  const desc = { ...format, ...each(({ type }) => ({ type })) };
  const shapes = context.describe(desc);

  return Scratch.during(context.handle.runtime.gpu, (scratch) => {
    const sources = each(({ data }, name) => {
      const { rows = 0, columns = 0 } = shapes[name] ?? {};
      const length = Math.max(format.count ?? 1, 1) * rows * columns;
      demand(
        data.length === length,
        `${name} has ${data.length} elements; expected ${length}, as ${shapeText([rows, columns])}`,
      );
      return scratch.upload(data);
    });
    return packNow(context, scratch, desc, sources);
  });
}

export async function quantize(
  context: Context,
  floats: Tensor,
  { gated, ...options }: QuantizeOptions,
): Promise<Weights> {
  const { data, type, shape } = checkedTensor(floats, "w");
  const [k = 0, n, count = 1] = [...shape].reverse();
  demand(
    n !== undefined && count > 0 && shape.length <= 3,
    `w is ${shapeText(shape)}; expected [n, k] or [count, n, k]`,
  );
  const desc = {
    ...options,
    ...(options.scheme === "q4gsw" && { groupSize: options.groupSize ?? 32 }),
    n,
    k,
    count,
    scales: { type },
  };
  const shapes = context.describe(desc);

  return Scratch.during(context.handle.runtime.gpu, async (scratch) => {
    const allocate = ({ rows = 0, columns = 0 } = {}, bytes = 1) =>
      scratch.allocate(count * rows * columns * bytes);
    const source = scratch.upload(data);
    const tensors = {
      values: allocate(shapes.values),
      scales: allocate(shapes.scales, data.BYTES_PER_ELEMENT),
    };
    await scratch
      .keep(await context.quantizeJob(desc, { source, floats: { type }, ...tensors }))
      .run();
    return packNow(context, scratch, { ...desc, gated }, tensors);
  });
}
