import { blend, zeroVector } from "../wasm/simd.ts";
import type { Value } from "../wasm/value.ts";
import type { Lanes } from "./lane-arithmetic.ts";
import type { Encoding } from "./machine.ts";
import { byElement, type IntegerOperation, type Operands, type Sizes, sized } from "./simd-form.ts";
import { lanePairs } from "./simd-move.ts";
import { unzip } from "./vector.ts";

function same(u: string, opcode: string, sizes: Sizes, compute: (operands: Operands) => Value): Encoding {
  return sized(u, `1 ..... ${opcode} 1`, { sizes, compute });
}

function pairwise(method: "add" | "max" | "min"): (operands: Operands) => Value {
  return ({ machine, lanes }) => lanes[method](...lanePairs(machine, lanes.size));
}

/** Shifts each lane by its own amount, below the width, one bit of the amount at a time. */
function shiftEach(lanes: Lanes, direction: "shl" | "shr", value: Value, amounts: Value): Value {
  let result = value;
  for (let bit = 0; 1 << bit < lanes.width; bit++) {
    const isSet = lanes.isNegative(lanes.shl(amounts, lanes.width - 1 - bit));
    result = blend(isSet, lanes[direction](result, 1 << bit), result);
  }
  return result;
}

/** The low byte of each lane of Vm is a signed amount: left if positive. */
function shiftByRegister({ machine, lanes, n, m }: Operands): Value {
  const [rounds, saturates] = [machine.choice(12) === 1, machine.choice(11)];
  const goesRight = lanes.isNegative(lanes.shl(m, lanes.width - 8));
  // To the right, this is one less than the distance.
  const amounts = m.xor(goesRight);
  const inRange = lanes.isZero(amounts.and(lanes.all(0x80 - lanes.width)));
  const almost = blend(
    inRange,
    shiftEach(lanes, "shr", n, amounts),
    lanes.signed ? lanes.isNegative(n) : zeroVector(),
  );
  const left = shiftEach(lanes, "shl", n, amounts).and(inRange);
  const limited = (): Value =>
    blend(lanes.equal(shiftEach(lanes, "shr", left, amounts), n), left, lanes.limitToward(n));
  return blend(goesRight, lanes.halve(almost, rounds), saturates ? limited() : left);
}

/** The high half of twice the product, with an optional addend of that weight, saturated. */
function doublingMultiplyHigh(rounds: boolean, accumulate?: "add" | "sub"): IntegerOperation {
  const compute = ({ lanes, n, m, d }: Operands): Value => {
    const { wide, width } = lanes;
    const [low, high] = [0, 1].map((half) => {
      const product = lanes.mulLong(n, m, half);
      const total = accumulate
        ? wide[accumulate](wide.shl(lanes.widen(d, half), width - 1), product)
        : product;
      return wide.clamp(
        wide.shr(rounds ? wide.add(total, wide.all(2 ** (width - 2))) : total, width - 1),
        lanes,
      );
    });
    return unzip(lanes.size, low, high, 0);
  };
  return { sizes: "hs hs", signed: true, compute };
}

/** Multiplies bytes as polynomials, in lanes of any size. */
export function polynomialProduct(lanes: Lanes, left: Value, right: Value): Value {
  const terms = Array.from({ length: 8 }, (_, bit) =>
    lanes.shl(left, bit).and(lanes.isNegative(lanes.shl(right, lanes.width - 1 - bit))),
  );
  return terms.reduce((all, term) => all.xor(term));
}

const MULTIPLY: IntegerOperation = { sizes: "bhs", compute: ({ lanes, n, m }) => lanes.mul(n, m) };
const MULTIPLY_ADD: IntegerOperation = {
  sizes: "bhs",
  compute: ({ lanes, n, m, d }) => lanes.add(d, lanes.mul(n, m)),
};
const MULTIPLY_SUBTRACT: IntegerOperation = {
  sizes: "bhs",
  compute: ({ lanes, n, m, d }) => lanes.sub(d, lanes.mul(n, m)),
};

/** Advanced SIMD three same and three same extra, on integers, with their scalar and by-element forms. */
export const SIMD_THREE_SAME: readonly Encoding[] = [
  same(".", "00000", "bhs", ({ lanes, n, m }) => lanes.add(n.and(m), lanes.shr(n.xor(m), 1))),
  same(".", "00001", "bhsd bhsd", ({ lanes, n, m }) => lanes.addSaturating(n, m)),
  same(".", "00010", "bhs", ({ lanes, n, m }) => lanes.sub(n.or(m), lanes.shr(n.xor(m), 1))),
  same(".", "00100", "bhs", ({ lanes, n, m }) => lanes.sub(lanes.shr(n.xor(m), 1), n.not().and(m))),
  same(".", "00101", "bhsd bhsd", ({ lanes, n, m }) => lanes.subSaturating(n, m)),
  same(".", "00110", "bhsd d", ({ lanes, n, m }) => lanes.greater(n, m)),
  same(".", "00111", "bhsd d", ({ lanes, n, m }) => lanes.atLeast(n, m)),
  same(".", "010.0", "bhsd d", shiftByRegister),
  same(".", "010.1", "bhsd bhsd", shiftByRegister),
  same(".", "01100", "bhs", ({ lanes, n, m }) => lanes.max(n, m)),
  same(".", "01101", "bhs", ({ lanes, n, m }) => lanes.min(n, m)),
  same(".", "01110", "bhs", ({ lanes, n, m }) => lanes.absoluteDifference(n, m)),
  same(".", "01111", "bhs", ({ lanes, n, m, d }) => lanes.add(d, lanes.absoluteDifference(n, m))),
  same("0", "10000", "bhsd d", ({ lanes, n, m }) => lanes.add(n, m)),
  same("1", "10000", "bhsd d", ({ lanes, n, m }) => lanes.sub(n, m)),
  same("0", "10001", "bhsd d", ({ lanes, n, m }) => lanes.isZero(n.and(m)).not()),
  same("1", "10001", "bhsd d", ({ lanes, n, m }) => lanes.equal(n, m)),
  same("1", "10011", "b", ({ lanes, n, m }) => polynomialProduct(lanes, n, m)),
  same(".", "10100", "bhs", pairwise("max")),
  same(".", "10101", "bhs", pairwise("min")),
  same("0", "10111", "bhsd", pairwise("add")),

  sized("0", "1 ..... 10010 1", MULTIPLY_ADD),
  byElement("1", "0000", MULTIPLY_ADD),
  sized("1", "1 ..... 10010 1", MULTIPLY_SUBTRACT),
  byElement("1", "0100", MULTIPLY_SUBTRACT),
  sized("0", "1 ..... 10011 1", MULTIPLY),
  byElement("0", "1000", MULTIPLY),
  sized("0", "1 ..... 10110 1", doublingMultiplyHigh(false)),
  byElement("0", "1100", doublingMultiplyHigh(false)),
  sized("1", "1 ..... 10110 1", doublingMultiplyHigh(true)),
  byElement("0", "1101", doublingMultiplyHigh(true)),
  sized("1", "0 ..... 1 0000 1", doublingMultiplyHigh(true, "add")),
  byElement("1", "1101", doublingMultiplyHigh(true, "add")),
  sized("1", "0 ..... 1 0001 1", doublingMultiplyHigh(true, "sub")),
  byElement("1", "1111", doublingMultiplyHigh(true, "sub")),
];
