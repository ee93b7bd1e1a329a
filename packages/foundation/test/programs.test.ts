import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";

// Each program holds its own expected values, and prints a line for each check that fails.
test.each(["strings", "collections", "objects", "concurrency"])("every check of %s passes", async (name) => {
  const { stdout, outcome, exitCode } = await runFixture(`foundation/${name}`);
  expect(stdout).toMatch(/^[1-9]\d+ checks\n$/);
  expect({ outcome, exitCode }).toEqual({ outcome: "exited", exitCode: 0 });
});
