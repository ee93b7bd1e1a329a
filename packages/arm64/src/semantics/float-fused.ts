import { type LaneOperation, lanes, splat, splatFloat, zeroVector } from "../wasm/simd.ts";
import { i32, type Value } from "../wasm/value.ts";
import { highHalf, zip } from "./vector.ts";

// WebAssembly has no fused multiply-add. These compute `addend + left * right` with one rounding, and give a mask of
// the rare lanes for which they cannot be sure: NaNs, the edges of the range, and ties that an earlier rounding made.

function doubles(name: LaneOperation): (left: Value, right: Value) => Value {
  return (left, right) => lanes(name, 3, left, right);
}

const [add, subtract, multiply, differs] = (["floatAdd", "floatSub", "floatMul", "floatNe"] as const).map(
  doubles,
);

/** Lanes whose low `64 - kept` bits are zero. */
function endsInZeros(value: Value, kept: Value): Value {
  return lanes("eq", 3, lanes("shl", 3, value, kept), zeroVector());
}

/** Two halves of at most 26 bits each, whose products are exact. The first is the value rounded, through its bits. */
function split(value: Value): [high: Value, low: Value] {
  const high = lanes("add", 3, value, splat(3, 2 ** 26)).and(splat(3, -(2 ** 27)));
  return [high, subtract(value, high)];
}

/** Adds back the exact errors of the product (Dekker's) and of the sum (Knuth's). */
export function fusedDoubles(addend: Value, left: Value, right: Value): [result: Value, unusual: Value] {
  const product = multiply(left, right);
  const [[leftHigh, leftLow], [rightHigh, rightLow]] = [split(left), split(right)];
  const parts = [
    multiply(leftHigh, rightHigh),
    add(multiply(leftHigh, rightLow), multiply(leftLow, rightHigh)),
    multiply(leftLow, rightLow),
  ];
  // Negated, so that it is +0 when there is no error, and subtracting it keeps the sign of a zero.
  const productExcess = parts.reduce((rest, part) => subtract(rest, part), product);
  const sum = add(product, addend);
  const addendPart = subtract(sum, product);
  const sumError = add(subtract(product, subtract(sum, addendPart)), subtract(addend, addendPart));
  const excess = subtract(productExcess, sumError);
  const result = subtract(sum, excess);

  const nonZero = (value: Value): Value => differs(value, zeroVector());
  const isRounded = differs(subtract(productExcess, excess), sumError).or(
    differs(add(excess, sumError), productExcess),
  );
  // Rounding the excess matters only if it lands on a tie, which takes at most two significant bits.
  const falseTie = endsInZeros(excess, i32(13)).and(isRounded);
  const isTiny = lanes("floatGt", 3, splatFloat(3, 2 ** -900), lanes("floatAbs", 3, product));
  const isNotFinite = nonZero(subtract(result, result));
  return [result, isNotFinite.or(falseTie).or(isTiny.and(nonZero(left)).and(nonZero(right)))];
}

/** The low two lanes. A product of singles is exact in a double, so only the sum can round twice. */
function fusedTwoSingles(operands: readonly Value[]): [result: Value, unusual: Value] {
  const [addend, left, right] = operands.map((operand) => lanes("promote", 2, operand));
  const product = multiply(left, right);
  const sum = add(product, addend);
  const result = lanes("demote", 2, sum);
  const isInexact = differs(subtract(sum, product), addend).or(differs(subtract(sum, addend), product));
  const isTie = endsInZeros(sum, i32(36)).and(differs(lanes("promote", 2, result), sum));
  return [result, isInexact.and(isTie).or(differs(sum, sum))];
}

export function fusedSingles(operands: readonly Value[], count: number): [result: Value, unusual: Value] {
  const [low, lowUnusual] = fusedTwoSingles(operands);
  if (count <= 2) return [low, lowUnusual];
  const [high, highUnusual] = fusedTwoSingles(operands.map(highHalf));
  return [zip(3, low, high, 0), lowUnusual.or(highUnusual)];
}
