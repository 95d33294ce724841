// The tarball, installed outside the checkout, runs the snippets of the manual.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import type * as Vite from "vite";
import manifest from "../package.json" with { type: "json" };
import { newPage } from "./support/browser.ts";

const source = join(import.meta.dirname, "..");
const project = mkdtempSync(join(tmpdir(), "anygemm-"));
after(() => {
  rmSync(project, { recursive: true });
});
const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd: project, encoding: "utf8", stdio: "pipe", timeout: 180_000 });
const write = (name: string, text: string) => {
  writeFileSync(join(project, name), text);
};

// Packing would build again, under the feet of the other tests.
run("npm", "pack", "--ignore-scripts", source);
const [tarball = ""] = readdirSync(project);
write("package.json", JSON.stringify({ private: true, type: "module" }));
const tools = (["vite", "webgpu", "typescript"] as const).map(
  (name) => `${name}@${manifest.devDependencies[name]}`,
);
run("npm", "install", "--prefer-offline", `./${tarball}`, ...tools);
const vite = (await import(
  pathToFileURL(createRequire(join(project, "main.js")).resolve("vite")).href
)) as typeof Vite;

const manual = readFileSync(join(source, "../docs/javascript.md"), "utf8");
const [browserStart = "", nodeStart = "", ...snippets] = Array.from(
  manual.matchAll(/^```js\n(.*?)^```/gms),
  (match) => match[1],
);
const program = snippets.join("\n");
// A snippet gives what it prints as a comment.
const expected = Array.from(
  program.matchAll(/console\.log\(.*\); \/\/ (.*)/g),
  (match) => match[1],
);

test("it is under 400 KB gzipped", (t) => {
  const { size } = statSync(join(project, tarball));
  t.diagnostic(`${tarball} has ${size} bytes`);
  assert.ok(size < 400_000);
});

test("it has the library's version", () => {
  const build = readFileSync(join(source, "../CMakeLists.txt"), "utf8");
  assert.equal(manifest.version, /project\(anygemm VERSION (\S+)/.exec(build)?.[1]);
});

test("it runs the manual in Node, which then exits", () => {
  assert.ok(expected.length >= 5);
  write("node.js", nodeStart + program.replaceAll("navigator.gpu", "gpu"));
  assert.deepEqual(run("node", "node.js").trim().split("\n"), expected);
});

test("its types compile strictly, and refuse mistakes", () => {
  write(
    "typed.ts",
    `import { open } from "anygemm";
    const ag = await open();
    const x = { data: new Float32Array(1), shape: [1] };
    export const sums: Int32Array = (await ag.matmul(x, x, { outType: "i32" })).data;
    // @ts-expect-error: there is no such activation.
    await ag.matmul(x, x, { activation: "tanh" });
    // @ts-expect-error: only weights can stand in for n and k.
    await ag.plan({ m: 1 });`,
  );
  assert.equal(
    run(
      "npx",
      "tsc",
      "--noEmit",
      "--strict",
      "--target",
      "es2022",
      "--module",
      "nodenext",
      "typed.ts",
    ),
    "",
  );
});

write("index.html", `<link rel="icon" href="data:,"><script type="module" src="main.js"></script>`);
write("main.js", `${browserStart}${program}\ndocument.title = "done";`);
const complaints: string[] = [];
const complain = (message: string) => void complaints.push(message);
const config = {
  root: project,
  logLevel: "warn" as const,
  customLogger: {
    ...vite.createLogger("silent"),
    warn: complain,
    warnOnce: complain,
    error: complain,
  },
};

async function assertPageRuns(
  t: TestContext,
  server: Vite.PreviewServer | Vite.ViteDevServer,
): Promise<void> {
  t.after(() => server.close());
  const page = await newPage(t);
  const printed: string[] = [];
  page.on("console", (message) => message.type() === "log" && printed.push(message.text()));
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(server.resolvedUrls?.local[0] ?? "");
  await Promise.race([page.waitForFunction(() => document.title === "done"), failure]);
  assert.deepEqual([printed, complaints], [expected, []]);
}

test("it runs the manual under Vite's development server", async (t) => {
  const server = await vite.createServer(config);
  await assertPageRuns(t, await server.listen());
});

test("it runs the manual once Vite has bundled it", async (t) => {
  await vite.build(config);
  await assertPageRuns(t, await vite.preview({ ...config, preview: { port: 0 } }));
});
