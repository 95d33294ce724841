// Makes dist/: the C++ library as WebAssembly, and the TypeScript as JavaScript with types.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { gzipSync } from "node:zlib";
import { minifySync } from "vite";

/** Shows a command's output only if it fails. */
function run(command: string, ...args: string[]): void {
  const { status, error, stdout, stderr } = spawnSync(command, args, { encoding: "utf8" });
  if (status === 0) return;
  console.error(error ? `cannot run ${command}; see js/environment.yml` : stdout + stderr);
  process.exit(1);
}

process.chdir(import.meta.dirname);
if (!existsSync("build/build.ninja")) {
  console.error("building WebAssembly, which takes a few minutes the first time");
  run("emcmake", "cmake", "-S", "native", "-B", "build", "-G", "Ninja");
}
run("cmake", "--build", "build", "--parallel", String(availableParallelism()));

rmSync("dist", { recursive: true, force: true });
run("tsc", "--project", "tsconfig.build.json");

// The binary is never fetched, and a bundler would look for any file that the loader names.
const loader = readFileSync("build/wasm.js", "utf8")
  .replace("new URL('wasm.wasm', import.meta.url).href", "''")
  .replace("import.meta.url", "''")
  .replace(/export default (\w+)/, "export { $1 as instantiate }");
const binary = gzipSync(readFileSync("build/wasm.wasm"), { level: 9 }).toString("base64");
writeFileSync(
  "dist/compiled.js",
  `${minifySync("loader.mjs", loader).code}\nexport const gzippedWasm = "${binary}";\n`,
);
