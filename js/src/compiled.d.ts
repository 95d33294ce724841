// build.ts writes this module. It holds the binary as text, so that no bundler needs telling of it.
import type { Outcome } from "./errors.ts";

/** In base64. */
export const gzippedWasm: string;

/** Emscripten's loader. */
export function instantiate(hooks: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance) => void,
  ): void;
}): Promise<Record<string, (args: object) => Outcome>>;
