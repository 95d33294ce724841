// The demo page, built and served as it would be published.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { build, preview } from "vite";
import { newPage } from "./support/browser.ts";

const output = join(import.meta.dirname, "../build");
const config = {
  root: join(import.meta.dirname, "../demo"),
  base: "./",
  logLevel: "warn",
  build: { outDir: join(output, "demo"), emptyOutDir: true },
} as const;
await build(config);
const server = await preview({ ...config, preview: { port: 0 } });
after(() => server.close());

async function visit(t: TestContext, before: () => void) {
  const page = await newPage(t);
  await page.addInitScript(before);
  await page.goto(server.resolvedUrls?.local[0] ?? "");
  const status = await page.locator('#status:not([data-state="running"])').innerText();
  return { page, status };
}

test("it shows the adapter, and each product's route, check and bar", async (t) => {
  const { page, status } = await visit(t, () => undefined);
  await page.screenshot({ path: join(output, "demo.png"), fullPage: true });
  assert.equal(status, "All 6 products were correct.");
  assert.match(
    await page.locator("#adapter").innerText(),
    /^Name\n.+\n[^]*all gave a known answer/,
  );
  const rows = await page.locator("#products tr").allInnerTexts();
  assert.equal(rows.length, 6);
  for (const row of rows) assert.match(row, /\t(matrix|tiled|skinny)\tcorrect\t[\d.,]+\t[\d.,]+\t/);
  const shares = await page
    .locator(".bar")
    .evaluateAll((bars) =>
      bars.map((bar) => bar.clientWidth / (bar.parentElement?.clientWidth ?? NaN)),
    );
  assert.equal(Math.max(...shares), 1);
  assert.ok(Math.min(...shares) > 0 && Math.min(...shares) < 1);
});

test("it reports wrong results, and markup in the adapter's name stays text", async (t) => {
  const { page, status } = await visit(t, () => {
    Object.defineProperty(GPUAdapterInfo.prototype, "description", {
      value: "<b>GPU</b> &amp; co",
    });
    // Once the adapter is shown, calibration is over, and read-backs give zeros.
    new MutationObserver(() => {
      if (!document.querySelector("dd")) return;
      Object.defineProperty(GPUCommandEncoder.prototype, "copyBufferToBuffer", {
        value: () => undefined,
      });
    }).observe(document, { childList: true, subtree: true });
  });
  assert.equal(status, "6 of 6 products were wrong.");
  assert.equal(await page.locator("dd").first().innerText(), "<b>GPU</b> &amp; co");
});

test("without WebGPU it says so", async (t) => {
  const { page, status } = await visit(t, () => Reflect.deleteProperty(Navigator.prototype, "gpu"));
  assert.match(status, /offers no WebGPU/);
  assert.ok(await page.locator("main").isHidden());
});
