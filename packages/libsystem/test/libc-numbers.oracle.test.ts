import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";

const SOURCE = fileURLToPath(new URL("../../../fixtures/src/libc/numbers.c", import.meta.url));

// Ties, which a random double almost never is, are where rounding goes wrong.
const tie = fc.tuple(fc.integer(), fc.nat(12)).map(([whole, places]) => whole / 2 ** places);
const printing = fc
  .tuple(
    fc.stringMatching(/^%[-+0]{0,2}([1-3]\d)?(\.[1-4]?\d)?[efgEG]$/),
    fc.oneof(fc.double({ noNaN: true }), tie),
  )
  .map(([format, value]) => `${format} ${new BigUint64Array(Float64Array.of(value).buffer)[0].toString(16)}`);
const parsing = fc.stringMatching(
  /^= -?(\d{1,25}\.\d{0,25}(e-?[0-3]?\d\d)?|0x[0-9a-f]{1,9}\.[08]{0,12}p-?\d{1,2})$/,
);

test("printf and strtod agree with the host's C library on random numbers", async () => {
  const twin = join(scratchFolder(), "numbers");
  execFileSync("clang-19", ["-w", SOURCE, "-o", twin]);
  const cases = fc.sample(fc.oneof(printing, parsing), { seed: 1, numRuns: 5000 });
  const input = Buffer.from(cases.join("\n"));
  const labelled = (output = "") => output.split("\n").map((line, index) => `${cases[index]}: ${line}`);
  const { stdout } = await runFixture("libc/numbers", { stdin: input, pipeline: "dyld2" });
  expect(labelled(stdout)).toEqual(
    labelled(execFileSync(twin, { input, encoding: "utf8", maxBuffer: 2 ** 26 })),
  );
});
