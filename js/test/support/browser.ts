import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { chromium, type Page } from "playwright-core";

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env.CHROMIUM ??
    names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(found, "install Chromium, or set CHROMIUM to its path");
  return found;
}

/** A page with WebGPU, whose uncaught errors and console errors fail the test. */
export async function newPage(t: TestContext): Promise<Page> {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--enable-unsafe-webgpu", "--disable-quic"],
    env: { ...process.env, LD_LIBRARY_PATH: undefined }, // That is for Dawn in Node.
  });
  const page = await browser.newPage({ viewport: { width: 900, height: 700 } });
  page.setDefaultTimeout(120_000);
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(message.text());
  });
  t.after(async () => {
    await browser.close();
    assert.deepEqual(errors, []);
  });
  return page;
}
