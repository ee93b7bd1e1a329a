import { fromLanes, lane } from "../wasm/simd.ts";
import type { Value } from "../wasm/value.ts";
import { type Encoding, encoding, type Machine, ra, rd, rm, rn } from "./machine.ts";

// Names follow FIPS 180-4.

const ch = (x: Value, y: Value, z: Value): Value => y.xor(z).and(x).xor(z);
const parity = (x: Value, y: Value, z: Value): Value => x.xor(y).xor(z);
const maj = (x: Value, y: Value, z: Value): Value => x.and(y).or(x.or(y).and(z));
const bigSigma = (x: Value, first: number, second: number, third: number): Value =>
  parity(x.ror(first), x.ror(second), x.ror(third));
const sigma = (x: Value, first: number, second: number, shift: number): Value =>
  parity(x.ror(first), x.ror(second), x.shr(shift));

type Step = (d: Value[], n: Value[], m: Value[], machine: Machine) => Value[];

/** An instruction on the words (size 2) or doublewords (size 3) of Vd, Vn and Vm. */
function step(pattern: string, size: number, compute: Step): Encoding {
  return encoding(`${pattern} ..... .....`, (machine) => {
    const [d, n, m] = [rd(machine), rn(machine), rm(machine)].map((register) => {
      const vector = machine.v(register);
      return Array.from({ length: 16 >> size }, (_, index) => lane(vector, size, index));
    });
    const result = compute(d, n, m, machine);
    machine.setV(
      rd(machine),
      fromLanes(size, result.length, (index) => result[index]),
    );
  });
}

function sha1Rounds(mix: typeof ch): Step {
  return (state, [fifth], schedule) =>
    schedule
      .reduce(
        ([a, b, c, d, e], word) => [
          a
            .ror(27)
            .add(mix(b, c, d))
            .add(e)
            .add(word),
          a,
          b.ror(2),
          c,
          d,
        ],
        [...state, fifth],
      )
      .slice(0, 4);
}

const sha1Schedule: Step = (d, n) => {
  const words = d.map((word, index) => (index < 3 ? word.xor(n[index + 1]) : word).ror(31));
  return words.with(3, words[3].xor(words[0].ror(31)));
};

function sha256Rounds(state: Value[], schedule: Value[]): Value[] {
  return schedule.reduce(([a, b, c, d, e, f, g, h], word) => {
    const t1 = h
      .add(word)
      .add(ch(e, f, g))
      .add(bigSigma(e, 6, 11, 25));
    return [t1.add(bigSigma(a, 2, 13, 22)).add(maj(a, b, c)), a, b, c, d.add(t1), e, f, g];
  }, state);
}

const sha256Schedule: Step = (d, n, m) => {
  const words = m.slice(2);
  for (const [index, earlier] of [...n.slice(1), m[0]].entries())
    words.push(d[index].add(earlier).add(sigma(words[index], 17, 19, 10)));
  return words.slice(2);
};

const sha512First: Step = (d, n, m) => {
  const high = d[1].add(ch(m[1], n[0], n[1])).add(bigSigma(m[1], 14, 18, 41));
  const e = high.add(m[0]);
  return [d[0].add(ch(e, m[1], n[0])).add(bigSigma(e, 14, 18, 41)), high];
};

const sha512Second: Step = (d, n, m) => {
  const high = d[1].add(maj(n[0], m[1], m[0])).add(bigSigma(m[0], 28, 34, 39));
  return [d[0].add(maj(high, m[0], m[1])).add(bigSigma(high, 28, 34, 39)), high];
};

function threeWay(opcode: string, combine: (m: Value, a: Value) => Value): Encoding {
  return encoding(`11001110 0 ${opcode} ..... 0 ..... ..... .....`, (machine) =>
    machine.setV(
      rd(machine),
      machine.v(rn(machine)).xor(combine(machine.v(rm(machine)), machine.v(ra(machine)))),
    ),
  );
}

/** SHA-1, SHA-256, SHA-512 and SHA-3. */
export const CRYPTO_SHA: readonly Encoding[] = [
  step("01011110 000 ..... 0 000 00", 2, sha1Rounds(ch)),
  step("01011110 000 ..... 0 001 00", 2, sha1Rounds(parity)),
  step("01011110 000 ..... 0 010 00", 2, sha1Rounds(maj)),
  step("01011110 000 ..... 0 011 00", 2, (d, n, m) =>
    [d[2], d[3], n[0], n[1]].map((word, index) => parity(word, d[index], m[index])),
  ),
  step("01011110 00 10100 00000 10", 2, (_, n) => [n[0].ror(2)]),
  step("01011110 00 10100 00001 10", 2, sha1Schedule),
  step("01011110 000 ..... 0 100 00", 2, (d, n, m) => sha256Rounds([...d, ...n], m).slice(0, 4)),
  step("01011110 000 ..... 0 101 00", 2, (d, n, m) => sha256Rounds([...n, ...d], m).slice(4)),
  step("01011110 00 10100 00010 10", 2, (d, n) =>
    [...d.slice(1), n[0]].map((word, index) => d[index].add(sigma(word, 7, 18, 3))),
  ),
  step("01011110 000 ..... 0 110 00", 2, sha256Schedule),
  step("11001110 011 ..... 1 0 00 00", 3, sha512First),
  step("11001110 011 ..... 1 0 00 01", 3, sha512Second),
  step("11001110 110 00000 1000 00", 3, (d, n) =>
    [d[1], n[0]].map((word, index) => d[index].add(sigma(word, 1, 8, 7))),
  ),
  step("11001110 011 ..... 1 0 00 10", 3, (d, n, m) =>
    d.map((word, index) => word.add(sigma(n[index], 19, 61, 6)).add(m[index])),
  ),
  step("11001110 011 ..... 1 0 00 11", 3, (_, n, m) => n.map((word, index) => word.xor(m[index].ror(63)))),
  step("11001110 100 ..... ......", 3, (_, n, m, machine) =>
    n.map((word, index) => word.xor(m[index]).ror(machine.field(15, 10))),
  ),
  threeWay("00", (m, a) => m.xor(a)),
  threeWay("01", (m, a) => m.and(a.not())),
];
