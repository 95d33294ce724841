// The C++ library. One instance of it serves every context.
import { gzippedWasm, instantiate } from "./compiled.js";
import type { Description } from "./description.ts";
import { fromOutcome, type Outcome } from "./errors.ts";
import type { Host, Kernel, Step } from "./host.ts";
import type {
  DeviceInfo,
  QuantizeArgs,
  SchemeTensors,
  Slice,
  Tactic,
  TensorShape,
  WeightsDesc,
} from "./types.ts";

/** The address of one of the C ABI's objects. */
export type Pointer = number;

export interface BoundJob {
  job: Pointer;
  steps: Step[];
}

interface OnDevice {
  device: Pointer;
}

interface Packing {
  desc: WeightsDesc;
  sources: SchemeTensors<Slice>;
}

export type Kind = "Context" | "Plan" | "Job" | "Weights";

/** What native/export_*.cpp offer. */
interface Exports extends Record<`destroy${Kind}`, (_: { handle: Pointer }) => undefined> {
  createContext(_: { host: Host; description: Description; options: object }): Pointer;
  deviceInfo(_: OnDevice): DeviceInfo;
  addNotice(_: OnDevice & { sentence: string }): undefined;
  heapBytes(_: object): number;

  countChecks(_: OnDevice): number;
  poseCheck(_: OnDevice & { index: number }): BoundJob & { answer: GPUBuffer };
  judgeCheck(_: OnDevice & { index: number; found: Uint32Array | string }): undefined;
  adoptFindings(_: OnDevice): undefined;

  listTactics(_: OnDevice & { gemm: object }): Tactic[];
  createPlan(_: OnDevice & { gemm: object }): {
    plan: Pointer;
    kernels: Kernel[];
    tactic: Tactic;
    workspaceBytes: number;
  };
  avoidRoute(_: { plan: Pointer; kernel: Kernel; fault: string }): boolean;
  explainPlan(_: { plan: Pointer; source: boolean }): string;
  bindPlan(_: { plan: Pointer; args: object }): BoundJob;

  describeWeights(_: { desc: WeightsDesc }): SchemeTensors<TensorShape>;
  createWeights(_: OnDevice & Packing): BoundJob & { weights: Pointer; byteLength: number };
  updateWeights(_: { weights: Pointer } & Packing): BoundJob;
  quantize(_: OnDevice & { desc: WeightsDesc; args: QuantizeArgs }): BoundJob;
}

export type Wasm = <Name extends keyof Exports>(
  name: Name,
  args: Parameters<Exports[Name]>[0],
) => ReturnType<Exports[Name]>;

async function load(): Promise<Wasm> {
  const gzipped = Uint8Array.from(atob(gzippedWasm), (letter) => letter.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const module = await WebAssembly.compile(await new Response(stream).arrayBuffer());
  const exports = await new Promise<Record<keyof Exports, (args: object) => Outcome>>(
    (resolve, reject) => {
      instantiate({
        instantiateWasm(imports, receive) {
          WebAssembly.instantiate(module, imports).then(receive).catch(reject);
        },
      }).then(resolve, reject);
    },
  );
  return ((name, args) => fromOutcome(exports[name](args))) as Wasm;
}

let loading: Promise<Wasm> | undefined;

export function loadWasm(): Promise<Wasm> {
  return (loading ??= load());
}
