// The C ABI's ag_status, in its order from 1. The last is WebGPU's own refusal of a call.
const CODES = [
  "invalid-argument",
  "unsupported",
  "no-device",
  "out-of-memory",
  "device-lost",
  "internal",
  "validation",
] as const;

export type ErrorCode = (typeof CODES)[number];

export class AnygemmError extends Error {
  override readonly name = "AnygemmError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** Checks something that the caller is responsible for. */
export function demand(condition: boolean, message: string): asserts condition {
  if (!condition) throw new AnygemmError("invalid-argument", message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives a code to what a WebGPU call threw. */
export function toAnygemmError(error: unknown): AnygemmError {
  if (error instanceof AnygemmError) return error;
  const code = error instanceof RangeError ? "out-of-memory" : "invalid-argument";
  return new AnygemmError(code, messageOf(error));
}

/** How results cross to and from WebAssembly, which exceptions must not. A failure holds its message. */
export interface Outcome {
  status: number;
  value: unknown;
}

export function toOutcome(body: () => unknown): Outcome {
  try {
    return { status: 0, value: body() };
  } catch (error) {
    const { code, message } = toAnygemmError(error);
    return { status: CODES.indexOf(code) + 1, value: message };
  }
}

export function fromOutcome({ status, value }: Outcome): unknown {
  if (status !== 0) throw new AnygemmError(CODES[status - 1] ?? "internal", String(value));
  return value;
}
