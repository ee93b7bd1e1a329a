import fc from "fast-check";
import { expect, test } from "vitest";
import { HOST_CALL } from "../src/index.ts";
import { address, CODE, TestMachine } from "./support/machine.ts";
import { Random } from "./support/random.ts";

const RUNS = Number(process.env.ARM64_ROUNDS ?? 1) * 30_000;
const MSR_FPCR_X0 = 0xd51b4400;
/** Changes only what NaNs look like, but sends all arithmetic the exact way. */
const DEFAULT_NAN = 1n << 25n;

function resultUnder(machine, fpcr) {
  machine.x[0] = fpcr;
  machine.pc = address(CODE);
  machine.cpu.run(3);
  return machine.vectors;
}

test.each([
  [64, 0x1f420c20, "DoubleLE"], // fmadd d0, d1, d2, d3
  [32, 0x1f020c20, "FloatLE"], // fmadd s0, s1, s2, s3
])("the quick and the exact fused multiply-add agree on %i bits", (width, word, format) => {
  const machine = new TestMachine([MSR_FPCR_X0, word, HOST_CALL]);
  const { vectors } = machine;
  const property = fc.property(fc.noBias(fc.noShrink(fc.integer())), (seed) => {
    const random = new Random(seed);
    const precision = width === 64 ? 53 : 24;
    for (const offset of [16, 32, 48])
      vectors.writeBigUInt64LE(random.float(width, random.below(3) > 0), offset);
    const product = vectors[`read${format}`](16) * vectors[`read${format}`](32);
    // Cancellation, and addends at whose last place the product is close to a tie.
    const nearTie =
      2 ** (Math.floor(Math.log2(Math.abs(product))) + precision + random.below(3) - 1) *
      (1 + random.below(4) * 2 ** (1 - precision));
    const addend = random.pick([undefined, -product, product * 2 ** -precision, nearTie, -nearTie]);
    if (addend !== undefined) vectors[`write${format}`](addend, 48);
    return Object.is(...[0n, DEFAULT_NAN].map((fpcr) => resultUnder(machine, fpcr)[`read${format}`](0)));
  });
  expect(fc.check(property, { seed: 1, numRuns: RUNS }).counterexample).toBeNull();
});

test.each([
  ["frecpe", 0x5ea1d820],
  ["frsqrte", 0x7ea1d820],
])("the tabled and the exact %s agree on every class of positive single", (_, word) => {
  const machine = new TestMachine([MSR_FPCR_X0, word, HOST_CALL]);
  const results = [0n, DEFAULT_NAN].map((fpcr) =>
    Array.from({ length: 255 << 8 }, (_, topBits) => {
      machine.vectors.writeUInt32LE(topBits << 15, 16);
      return resultUnder(machine, fpcr).readUInt32LE(0);
    }),
  );
  expect(results[0].findIndex((result, index) => result !== results[1][index])).toBe(-1);
});
