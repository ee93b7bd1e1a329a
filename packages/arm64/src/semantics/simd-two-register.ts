import { bytesVector, lane, lanes as laneOperation, shuffle, zeroVector } from "../wasm/simd.ts";
import type { Value } from "../wasm/value.ts";
import { Lanes } from "./lane-arithmetic.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rn } from "./machine.ts";
import { half, type Operands, type Placement, type Sizes, sized } from "./simd-form.ts";
import { lookUp, setVector } from "./vector.ts";

function miscellaneous(
  u: string,
  opcode: string,
  sizes: Sizes,
  compute: (operands: Operands) => Value,
  placement?: Placement,
): Encoding {
  return sized(u, `10000 ${opcode} 10`, { sizes, compute, placement });
}

/** Reverses the elements in each group of `1 << groupSize` bytes. */
function reverse(groupSize: number): (operands: Operands) => Value {
  return ({ lanes: { size }, n }) => shuffle(size, n, n, (index) => index ^ ((1 << (groupSize - size)) - 1));
}

function leadingZeros(lanes: Lanes, value: Value): Value {
  let smeared = value;
  for (let shift = 1; shift < lanes.width; shift *= 2)
    smeared = smeared.or(lanes.asUnsigned.shr(smeared, shift));
  let counts = laneOperation("popcount", 0, smeared.not());
  for (let size = 0; size < lanes.size; size++) counts = new Lanes(size, false).addPairsLong(counts);
  return counts;
}

function reverseBits(machine: Machine): Effect {
  const bytes = new Lanes(0, false);
  const value = machine.v(rn(machine));
  const nibbles = [bytesVector([0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15])];
  setVector(
    machine,
    bytes.shl(lookUp(nibbles, value.and(bytes.all(15))), 4).or(lookUp(nibbles, bytes.shr(value, 4))),
  );
}

/** SUQADD and USQADD. Flipping the sign bit moves a lane between the signed and unsigned ranges. */
function addOtherSignedness({ lanes, n, d }: Operands): Value {
  const sign = lanes.all(lanes.asSigned.least);
  return new Lanes(lanes.size, !lanes.signed).addSaturating(d.xor(sign), n).xor(sign);
}

function negateSaturating({ lanes, n }: Operands): Value {
  return lanes.asSigned.subSaturating(zeroVector(), n);
}

/** Combines neighbouring lanes, then neighbouring results, until lane 0 has all `count` of them. */
export function reduce(
  size: number,
  count: number,
  vector: Value,
  combine: (left: Value, right: Value) => Value,
): Value {
  let result = vector;
  for (let step = 1; step < count; step *= 2) {
    const [left, right] = [0, step].map((side) =>
      shuffle(size, result, result, (index) => ((index % count) & ~step) | side),
    );
    result = combine(left, right);
  }
  return result;
}

function across(pattern: string, method: "add" | "max" | "min", isLong = false): Encoding {
  return encoding(`0 . ${pattern} 10 ..... .....`, (machine) => {
    const source = new Lanes(machine.choice(23, 22), !machine.choice(29));
    const count = (8 << machine.choice(30)) >> source.size;
    if (count < 4) return machine.undefined();
    const lanes = isLong ? source.wide : source;
    const value = machine.v(rn(machine));
    const result = reduce(
      lanes.size,
      isLong ? count / 2 : count,
      isLong ? source.addPairsLong(value) : value,
      (left, right) => lanes[method](left, right),
    );
    machine.setV(rd(machine), lane(result, lanes.size, 0));
  });
}

/** Advanced SIMD two-register miscellaneous and across lanes, on integers, with their scalar forms. */
export const SIMD_TWO_REGISTER: readonly Encoding[] = [
  encoding("0 . 1 01110 00 10000 00101 10 ..... .....", (machine) =>
    setVector(machine, machine.v(rn(machine)).not()),
  ),
  encoding("0 . 1 01110 01 10000 00101 10 ..... .....", reverseBits),
  miscellaneous("0", "00000", "bhs", reverse(3)),
  miscellaneous("1", "00000", "bh", reverse(2)),
  miscellaneous("0", "00001", "b", reverse(1)),
  miscellaneous(".", "00010", "bhs", ({ lanes, n }) => lanes.addPairsLong(n)),
  miscellaneous(".", "00011", "bhsd bhsd", addOtherSignedness),
  miscellaneous("0", "00100", "bhs", ({ lanes, n }) =>
    lanes.sub(leadingZeros(lanes, n.xor(lanes.isNegative(n))), lanes.all(1)),
  ),
  miscellaneous("1", "00100", "bhs", ({ lanes, n }) => leadingZeros(lanes, n)),
  miscellaneous("0", "00101", "b", ({ n }) => laneOperation("popcount", 0, n)),
  miscellaneous(".", "00110", "bhs", ({ lanes, n, d }) => lanes.wide.add(d, lanes.addPairsLong(n))),
  miscellaneous("0", "00111", "bhsd bhsd", (operands) =>
    operands.lanes.max(operands.n, negateSaturating(operands)),
  ),
  miscellaneous("1", "00111", "bhsd bhsd", negateSaturating),
  miscellaneous("0", "01000", "bhsd d", ({ lanes, n }) => lanes.greater(n, zeroVector())),
  miscellaneous("1", "01000", "bhsd d", ({ lanes, n }) => lanes.isNegative(n).not()),
  miscellaneous("0", "01001", "bhsd d", ({ lanes, n }) => lanes.isZero(n)),
  miscellaneous("1", "01001", "bhsd d", ({ lanes, n }) => lanes.asSigned.atLeast(zeroVector(), n)),
  miscellaneous("0", "01010", "bhsd d", ({ lanes, n }) => lanes.isNegative(n)),
  miscellaneous("0", "01011", "bhsd d", ({ lanes, n }) => lanes.abs(n)),
  miscellaneous("1", "01011", "bhsd d", ({ lanes, n }) => lanes.neg(n)),
  miscellaneous("0", "10010", "bhs", ({ n }) => n, "narrow"),
  miscellaneous("1", "10010", "bhs bhs", ({ lanes, n }) => lanes.asSigned.wide.clamp(n, lanes), "narrow"),
  miscellaneous(
    "1",
    "10011",
    "bhs",
    ({ machine, lanes, n }) => lanes.wide.shl(lanes.widen(n, half(machine)), lanes.width),
    "long",
  ),
  miscellaneous(".", "10100", "bhs bhs", ({ lanes, n }) => lanes.wide.clamp(n, lanes), "narrow"),

  across(". 01110 .. 11000 00011", "add", true),
  across(". 01110 .. 11000 01010", "max"),
  across(". 01110 .. 11000 11010", "min"),
  across("0 01110 .. 11000 11011", "add"),
  encoding("0 1 0 11110 11 11000 11011 10 ..... .....", (machine) => {
    const pair = machine.v(rn(machine));
    machine.setV(rd(machine), lane(pair, 3, 0).add(lane(pair, 3, 1)));
  }),
];
