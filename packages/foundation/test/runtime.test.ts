import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";

test("operations, run loop sources, Darwin notifications and errors behave as documented", async () => {
  const { stdout, outcome } = await runFixture("foundation-runtime/edges");
  expect({ stdout, outcome }).toEqual({ stdout: "9 checks\n", outcome: "exited" });
});
