import {
  bitLength,
  DEFAULT_NAN,
  type Float,
  finite,
  infinite,
  QUIET_BIT,
  Rounding,
  roundToUnits,
} from "./format.ts";

/** Enough bits below a double's last place that one more, standing for any remainder, rounds correctly. */
const EXTRA_BITS = 128;

export function isZero(value: Float): boolean {
  return value.kind === "finite" && value.mantissa === 0n;
}

export function isQuietNan(value: Float): boolean {
  return value.kind === "nan" && (value.mantissa & QUIET_BIT) !== 0n;
}

/** The NaN operand that becomes the result: the first signalling one, or else the first quiet one. */
export function firstNan(...operands: Float[]): Float | undefined {
  const nans = operands.filter(({ kind }) => kind === "nan");
  return nans.find((nan) => !isQuietNan(nan)) ?? nans[0];
}

export function negated(value: Float): Float {
  return { ...value, negative: !value.negative };
}

export function signedUnits(value: Float, exponent: number, rounding: number = Rounding.zero): bigint {
  const units = roundToUnits(value, exponent, rounding);
  return value.negative ? -units : units;
}

export function fromInteger(value: bigint, exponent = 0): Float {
  return finite(value < 0n, value < 0n ? -value : value, exponent);
}

/** Exact. The rounding mode only decides the sign of a zero. */
export function sum(left: Float, right: Float, rounding: number): Float {
  const sameSign = left.negative === right.negative;
  if (left.kind === "infinite") return right.kind === "infinite" && !sameSign ? DEFAULT_NAN : left;
  if (right.kind === "infinite") return right;
  const exponent = Math.min(left.exponent, right.exponent);
  const total = signedUnits(left, exponent) + signedUnits(right, exponent);
  if (total !== 0n) return fromInteger(total, exponent);
  return finite(sameSign ? left.negative : rounding === Rounding.down, 0n);
}

export function isInfinityTimesZero(left: Float, right: Float): boolean {
  return (left.kind === "infinite" && isZero(right)) || (right.kind === "infinite" && isZero(left));
}

export function product(left: Float, right: Float): Float {
  const negative = left.negative !== right.negative;
  if (isInfinityTimesZero(left, right)) return DEFAULT_NAN;
  if (left.kind === "infinite" || right.kind === "infinite") return infinite(negative);
  return finite(negative, left.mantissa * right.mantissa, left.exponent + right.exponent);
}

export function quotient(left: Float, right: Float): Float {
  const negative = left.negative !== right.negative;
  if (left.kind === "infinite") return right.kind === "infinite" ? DEFAULT_NAN : infinite(negative);
  if (right.kind === "infinite") return finite(negative, 0n);
  if (isZero(right)) return isZero(left) ? DEFAULT_NAN : infinite(negative);
  const dividend = left.mantissa << BigInt(EXTRA_BITS);
  const mantissa = (dividend / right.mantissa) * 2n + (dividend % right.mantissa ? 1n : 0n);
  return finite(negative, mantissa, left.exponent - right.exponent - EXTRA_BITS - 1);
}

export function squareRoot(value: Float): Float {
  if (value.negative && !isZero(value)) return DEFAULT_NAN;
  if (value.kind === "infinite" || isZero(value)) return value;
  const shift = EXTRA_BITS + (value.exponent & 1);
  const square = value.mantissa << BigInt(shift);
  // Newton's method, from above.
  let root = 1n << BigInt((bitLength(square) >> 1) + 1);
  while (root * root > square) root = (root + square / root) >> 1n;
  return finite(false, root * 2n + (root * root === square ? 0n : 1n), (value.exponent - shift) / 2 - 1);
}

/** Negative, zero or positive as `left` is less than, equal to or greater than `right`; NaN if they are unordered. */
export function compare(left: Float, right: Float): number {
  if (firstNan(left, right)) return Number.NaN;
  const difference = sum(left, negated(right), Rounding.nearest);
  return difference.kind === "nan" || isZero(difference) ? 0 : difference.negative ? -1 : 1;
}

export function extreme(left: Float, right: Float, wantsMaximum: boolean): Float {
  const order = compare(left, right) || Number(right.negative) - Number(left.negative);
  return firstNan(left, right) ?? (order > 0 === wantsMaximum ? left : right);
}

/** A number wins over a quiet NaN. */
export function extremeNumber(left: Float, right: Float, wantsMaximum: boolean): Float {
  if (isQuietNan(left) && right.kind !== "nan") return right;
  return isQuietNan(right) && left.kind !== "nan" ? left : extreme(left, right, wantsMaximum);
}

// The estimates are defined bit for bit by the architecture, on nine-bit fixed-point numbers.

/** For 0.5 <= x < 1, in units of 1/512; the result is in units of 1/256. */
export function reciprocalEstimate(x: number): number {
  return (Math.floor(2 ** 19 / (2 * x + 1)) + 1) >> 1;
}

/** For 0.25 <= x < 1, in the same units. */
export function reciprocalRootEstimate(x: number): number {
  const midpoint = x < 256 ? 2 * x + 1 : 2 * (x | 1);
  return Math.ceil(Math.sqrt(2 ** 28 / midpoint)) >> 1;
}

export function estimateReciprocal(value: Float): Float {
  if (value.kind === "infinite") return finite(value.negative, 0n);
  if (isZero(value)) return infinite(value.negative);
  const scale = value.exponent + bitLength(value.mantissa);
  const estimate = reciprocalEstimate(Number(roundToUnits(value, scale - 9, Rounding.zero)));
  return finite(value.negative, BigInt(estimate), -scale - 8);
}

export function estimateReciprocalRoot(value: Float): Float {
  if (isZero(value)) return infinite(value.negative);
  if (value.negative) return DEFAULT_NAN;
  if (value.kind === "infinite") return finite(false, 0n);
  const evenScale = (value.exponent + bitLength(value.mantissa) + 1) & ~1;
  const estimate = reciprocalRootEstimate(Number(roundToUnits(value, evenScale - 9, Rounding.zero)));
  return finite(false, BigInt(estimate), -evenScale / 2 - 8);
}
