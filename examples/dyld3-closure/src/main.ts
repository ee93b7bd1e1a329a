import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compose, type LaunchOptions } from "@premain/composer";

const cacheDir = mkdtempSync(join(tmpdir(), "premain-example-"));

async function launch(label: string, options: LaunchOptions = {}): Promise<void> {
  const { closure, phases = [] } = await compose().run("../../fixtures/built/uikit/Sample.app", {
    cacheDir,
    ...options,
  });
  const planning = phases.reduce((sum, { planMs }) => sum + planMs, 0);
  console.log(
    `${label}: ${closure?.used ? "reused the closure" : `planned, as ${closure?.reason}`} (${planning.toFixed(1)} ms of planning)`,
  );
}

try {
  await launch("cold");
  await launch("warm");
  await launch("with a search path", { env: { DYLD_FRAMEWORK_PATH: "/opt" } });
} finally {
  rmSync(cacheDir, { recursive: true });
}
