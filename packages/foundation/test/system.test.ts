import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";

const run = (how) => runFixture("foundation-system/cases", { args: [how], pipeline: "dyld2" });

test.each([
  ["pipe", "3"],
  ["response", "12 utf-8"],
  ["escapes", "%C3%A9 a%20b"],
])("%s prints %s", async (how, stdout) => {
  expect(await run(how)).toMatchObject({ outcome: "exited", stdout });
});

test.each([
  ["Latin-1", "percent escapes in the encoding 5"],
  ["compare", "comparing strings for the locale sv_SE"],
  ["scan", "scanning a real number for the locale sv_SE"],
  ["pattern", "a regular expression with the options 0x40"],
])("%s stops the launch", async (how, message) => {
  const result = await run(how);
  expect(result.outcome).toBe("unmodelled");
  expect(JSON.stringify(result)).toContain(message);
});
