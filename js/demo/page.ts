// All that is shown. It is set as text, since the adapter's strings come from a driver.
import type { DeviceInfo } from "anygemm";
import type { Measurement, Trial } from "./trials.ts";

function find(selector: string): HTMLElement {
  const found = document.querySelector<HTMLElement>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

function element(tag: string, textContent = "", className = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}

export function showStatus(state: "running" | "passed" | "failed", text: string): void {
  const status = find("#status");
  status.dataset.state = state;
  status.textContent = text;
}

export function showAdapter(info: DeviceInfo): void {
  const units = info.matrixUnits.map(({ m, n, k, input, sum }) => `${m}×${n}×${k} ${input}→${sum}`);
  const facts = {
    Name: info.name,
    "Planned as": info.kind === "software" ? "a software device, on the CPU" : `${info.kind} GPU`,
    "f16 arithmetic": info.float16 ? "yes" : "no",
    "Packed int8 dot": info.integerDot ? "yes" : "no",
    "Subgroup matrices": units.join(", ") || "none",
    Routes: info.notice || "all gave a known answer",
  };
  find("#adapter").replaceChildren(
    ...Object.entries(facts).flatMap(([name, value]) => [
      element("dt", name),
      element("dd", value),
    ]),
  );
  find("main").hidden = false;
}

let fastest = 0;

export function showMeasurement(
  { label, m, n, k }: Trial,
  { route, correct, milliseconds }: Measurement,
): void {
  const speed = (2 * m * n * k) / milliseconds / 1e6;
  const figure = (value: number) =>
    value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
  const verdict = element("td", correct ? "correct" : "wrong");
  verdict.dataset.state = correct ? "passed" : "failed";
  const bar = element("div", "", "bar");
  bar.style.setProperty("--speed", String(speed));
  const chart = element("td", "", "chart");
  chart.append(bar);

  const row = element("tr");
  row.append(
    element("td", label),
    element("td", `${m}×${n}×${k}`),
    element("td", route),
    verdict,
    element("td", figure(milliseconds), "number"),
    element("td", figure(speed), "number"),
    chart,
  );
  const products = find("#products");
  products.append(row);
  fastest = Math.max(fastest, speed);
  products.style.setProperty("--fastest", String(fastest));
}
