import { AnygemmError, open } from "anygemm";
import { showAdapter, showMeasurement, showStatus } from "./page.ts";
import { measure, trialsFor } from "./trials.ts";

async function run(): Promise<void> {
  const context = await open();
  try {
    const trials = trialsFor(context);
    let wrong = 0;
    for (const trial of trials) {
      showAdapter(context.info);
      showStatus("running", `Compiling and running: ${trial.label}…`);
      const measurement = await measure(context, trial);
      showMeasurement(trial, measurement);
      if (!measurement.correct) ++wrong;
    }
    showAdapter(context.info); // Any plan may have found a fault.
    if (wrong > 0) showStatus("failed", `${wrong} of ${trials.length} products were wrong.`);
    else showStatus("passed", `All ${trials.length} products were correct.`);
  } finally {
    context.destroy();
  }
}

run().catch((error: unknown) => {
  const unavailable = error instanceof AnygemmError && error.code === "no-device";
  showStatus(
    "failed",
    unavailable
      ? "This browser offers no WebGPU here. Try a recent Chrome, Edge, Firefox or Safari, over HTTPS or on localhost."
      : `Stopped by ${String(error)}`,
  );
});
