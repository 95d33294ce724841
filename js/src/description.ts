// What to ask of an adapter, and what the planner is told of a device.
import type { Gpu } from "./gpu.ts";
import type { DeviceKind } from "./types.ts";

export const MATRIX_FEATURE = "chromium-experimental-subgroup-matrix";
const FEATURES = ["shader-f16", "subgroups", MATRIX_FEATURE];
const LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "minStorageBufferOffsetAlignment",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupsPerDimension",
] as const;

interface MatrixConfig {
  componentType: string;
  resultComponentType: string;
}

export interface Description {
  name: string;
  driver: string;
  kind: DeviceKind;
  cores: number | undefined;
  subgroupMaxSize: number;
  shaderF16: boolean;
  packedDot: boolean;
  limits: GPUSupportedLimits;
  matrixConfigs: MatrixConfig[];
}

/** The features and limits worth requesting from an adapter. anygemm needs none of them. */
export function deviceDescriptor(adapter: GPUAdapter): {
  requiredFeatures: GPUFeatureName[];
  requiredLimits: Record<string, number>;
} {
  return {
    requiredFeatures: FEATURES.filter((name) => adapter.features.has(name)) as GPUFeatureName[],
    requiredLimits: Object.fromEntries(LIMITS.map((name) => [name, adapter.limits[name]])),
  };
}

/** WebGPU does not tell. A discrete GPU taken for an integrated one only gets smaller tiles. */
function likelyKind(info: GPUAdapterInfo): DeviceKind {
  if (info.isFallbackAdapter) return "software";
  return info.vendor === "nvidia" ? "discrete" : "integrated";
}

/** The language's features are listed on `navigator.gpu`, which a device does not lead back to. */
async function compiles(gpu: Gpu, code: string): Promise<boolean> {
  const [, accepted] = gpu.watch(() => gpu.device.createShaderModule({ code }));
  return accepted.then(
    () => true,
    () => false,
  );
}

function matrixConfigs(device: GPUDevice, info: GPUAdapterInfo): MatrixConfig[] {
  if (!device.features.has(MATRIX_FEATURE)) return [];
  const listed = (info as { subgroupMatrixConfigs?: Iterable<MatrixConfig> }).subgroupMatrixConfigs;
  const usable = ["f32", "f16", "i8", "i32"];
  return [...(listed ?? [])].filter(
    (config) =>
      usable.includes(config.componentType) && usable.includes(config.resultComponentType),
  );
}

export async function describeDevice(
  gpu: Gpu,
  info: GPUAdapterInfo,
  given: { kind?: DeviceKind; cores?: number },
): Promise<Description> {
  const { device } = gpu;
  const [shaderF16, packedDot] = await Promise.all([
    device.features.has("shader-f16") &&
      compiles(gpu, "enable f16; fn f(x: u32) -> vec2<f16> { return bitcast<vec2<f16>>(x); }"),
    compiles(gpu, "fn f(x: u32) -> i32 { return dot4I8Packed(x, x); }"),
  ]);
  gpu.throwIfLost();
  return {
    name: info.description || `${info.vendor} ${info.architecture}`.trim() || "an unnamed adapter",
    driver: "WebGPU",
    kind: given.kind ?? likelyKind(info),
    cores: given.cores,
    subgroupMaxSize: info.subgroupMaxSize,
    shaderF16,
    packedDot,
    limits: device.limits,
    matrixConfigs: matrixConfigs(device, info),
  };
}
