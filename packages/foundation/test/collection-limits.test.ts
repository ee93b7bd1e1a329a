import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";

test("an unknown property list format is refused, and a counted set is not archived without its counts", async () => {
  const result = await runFixture("foundation-collections/limits");
  expect(result.stdout).toBe("1 checks\n");
  expect(JSON.stringify(result)).toContain("archiving an NSCountedSet");
});
