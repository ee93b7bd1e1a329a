import { isInputError } from "@premain/phase";
import { expect, test } from "vitest";
import { caseCount, seededRandom } from "../../../fixtures/damage.ts";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";
import { linesOf, scratchFolder } from "../../../fixtures/scratch.ts";
import { DAMAGED } from "./damaged-targets.ts";

test.each(Object.entries(DAMAGED))("damage to %s gives a report or a refusal", async (_, setUp) => {
  const damageAgain = setUp(scratchFolder());
  const random = seededRandom(1);
  for (let index = 0; index < caseCount(8); index++) {
    for (const attempt of damageAgain(random)) {
      const result = await attempt().catch((error) => error);
      if (isInputError(result)) expect(result.message).not.toBe("");
      else expect(result, `case ${index}: ${result.stack}`).toHaveProperty("schemaVersion");
    }
  }
});

test("a branch to the middle of an instruction is a fault", async () => {
  expect(await runFixture("trial/greedy", { args: ["misaligned"] })).toMatchObject({ outcome: "faulted" });
});

const launchCycle = (kind) => runFixture(`trial/cycles/${kind}/main`, { args: ["@loader_path/libA.dylib"] });

test.each(["links", "reexports"])("a cycle of %s ends, in the loader and in dlsym", async (kind) => {
  expect((await checkFixture(`trial/cycles/${kind}/main`)).outcome).toBe("passes");
  const report = await launchCycle(kind);
  expect([report.exitCode, linesOf(report)]).toEqual([0, ["init B", "init A", "main"]]);
});

test("a cycle of superclasses ends the launch, as check says it will", async () => {
  const { outcome, diagnostics } = await checkFixture("trial/cycles/superclasses/main");
  expect([outcome, diagnostics[0].message]).toEqual(["fails", expect.stringContaining("circle: A, B, A")]);
  expect((await launchCycle("superclasses")).exitCode).toBe(134);
});
