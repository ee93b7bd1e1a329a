import { expect, test } from "vitest";
import { runFixture, twinOutput } from "../../../fixtures/harness.ts";

/** How far each function may be from glibc, in units in the last place. The others must be exact. */
const TOLERANCES: [names: string, units: number][] = [
  [
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p cbrt pow hypot",
    2,
  ],
  ["erf erfc tgamma lgamma j0 j1 y0 yn", 256],
  [
    "cexp clog csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh cacosh catanh cpow cabs complexDivision",
    256,
  ],
];

function parse(output: string): Map<string, number[]> {
  const value = (bits: string) => new Float64Array(BigUint64Array.of(BigInt(`0x${bits}`)).buffer)[0];
  const lines = output
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  return new Map(lines.map(([name, ...results]) => [name, results.map(value)]));
}

function distance(actual: number, expected: number, bits: number): number {
  if (Object.is(actual, expected)) return 0;
  if (expected === 0 || !Number.isFinite(expected + actual)) return Infinity;
  return (
    Math.abs(actual - expected) /
    Math.max(2 ** (Math.floor(Math.log2(Math.abs(expected))) - bits), bits === 23 ? 2 ** -149 : 2 ** -1074)
  );
}

test("math.h is exact where IEEE 754 demands it, and close to glibc elsewhere", async () => {
  const actual = parse((await runFixture("libc/math", { pipeline: "dyld2" })).stdout ?? "");
  const expected = parse(twinOutput("libc/math"));
  expect([...actual.keys()]).toEqual([...expected.keys()]);
  const tooFar = [...expected].flatMap(([name, results]) => {
    const isSingle = name.endsWith("f") && expected.has(name.slice(0, -1));
    const base = isSingle ? name.slice(0, -1) : name;
    const [, allowed = 0] = TOLERANCES.find(([names]) => names.split(" ").includes(base)) ?? [];
    return results
      .map((wanted, index) => ({ name, index, wanted, got: actual.get(name)?.[index] ?? 0 }))
      .filter(({ got, wanted }) => distance(got, wanted, isSingle ? 23 : 52) > allowed);
  });
  expect(tooFar).toEqual([]);
});
