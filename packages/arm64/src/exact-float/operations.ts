import { STATE } from "../layout.ts";
import {
  compare,
  estimateReciprocal,
  estimateReciprocalRoot,
  extreme,
  extremeNumber,
  firstNan,
  fromInteger,
  isInfinityTimesZero,
  isQuietNan,
  negated,
  product,
  quotient,
  reciprocalEstimate,
  reciprocalRootEstimate,
  signedUnits,
  squareRoot,
  sum,
} from "./arithmetic.ts";
import { DEFAULT_NAN, type Float, Format, finite, Rounding, roundToUnits } from "./format.ts";

interface Context {
  readonly source: Format;
  readonly target: Format;
  readonly rounding: number;
  /** The fraction bits of a fixed-point number, or the width of the integer that a result must fit. */
  readonly bits: number;
}

/** From the bits of one lane of each operand, to the bits of that lane of the result. */
type Operation = (operands: bigint[], context: Context) => bigint;

function rounded(compute: (values: Float[], context: Context) => Float): Operation {
  return (operands, context) =>
    context.target.pack(
      compute(
        operands.map((bits) => context.source.unpack(bits)),
        context,
      ),
      context.rounding,
    );
}

function unary(compute: (value: Float, context: Context) => Float): Operation {
  return rounded(([value], context) => firstNan(value) ?? compute(value, context));
}

function binary(compute: (left: Float, right: Float, rounding: number) => Float): Operation {
  return rounded(([left, right], { rounding }) => firstNan(left, right) ?? compute(left, right, rounding));
}

function comparison(holds: (order: number) => boolean): Operation {
  return ([left, right], { source }) =>
    holds(compare(source.unpack(left), source.unpack(right))) ? -1n : 0n;
}

/** `(whole + left * right) * 2^scale`, where infinity times zero counts as zero. */
function newtonStep(whole: bigint, scale: number): Operation {
  return binary((left, right, rounding) => {
    const start = finite(false, whole);
    const total = isInfinityTimesZero(left, right) ? start : sum(start, product(left, right), rounding);
    return { ...total, exponent: total.exponent + scale };
  });
}

function toInteger(signed: boolean): Operation {
  return ([bits], context) => {
    const value = context.source.unpack(bits);
    const limit = 1n << BigInt(context.target.width - Number(signed));
    const least = signed ? -limit : 0n;
    if (value.kind !== "finite") return value.kind === "nan" ? 0n : value.negative ? least : limit - 1n;
    const whole = signedUnits(value, -context.bits, context.rounding);
    return whole < least ? least : whole >= limit ? limit - 1n : whole;
  };
}

function toFloat(signed: boolean): Operation {
  return ([bits], context) =>
    context.target.pack(
      fromInteger(signed ? BigInt.asIntN(context.source.width, bits) : bits, -context.bits),
    );
}

function integral(value: Float, { rounding }: Context): Float {
  return value.kind === "finite" ? finite(value.negative, roundToUnits(value, 0, rounding)) : value;
}

const OPERATIONS = {
  add: binary(sum),
  subtract: binary((left, right, rounding) => sum(left, negated(right), rounding)),
  multiply: binary(product),
  multiplyExtended: binary((left, right) =>
    isInfinityTimesZero(left, right) ? finite(left.negative !== right.negative, 2n) : product(left, right),
  ),
  divide: binary(quotient),
  multiplyAdd: rounded(([addend, left, right], { rounding }) => {
    const nan = firstNan(addend, left, right);
    if (isInfinityTimesZero(left, right)) return nan && !isQuietNan(nan) ? nan : DEFAULT_NAN;
    return nan ?? sum(addend, product(left, right), rounding);
  }),
  maximum: rounded(([left, right]) => extreme(left, right, true)),
  minimum: rounded(([left, right]) => extreme(left, right, false)),
  maximumNumber: rounded(([left, right]) => extremeNumber(left, right, true)),
  minimumNumber: rounded(([left, right]) => extremeNumber(left, right, false)),
  equal: comparison((order) => order === 0),
  atLeast: comparison((order) => order >= 0),
  greater: comparison((order) => order > 0),
  squareRoot: unary(squareRoot),
  reciprocalStep: newtonStep(2n, 0),
  reciprocalRootStep: newtonStep(3n, -1),
  reciprocalEstimate: unary(estimateReciprocal),
  reciprocalRootEstimate: unary(estimateReciprocalRoot),
  reciprocalExponent: unary((value, { source }) =>
    finite(
      value.negative,
      value.kind === "infinite" ? 0n : 1n,
      Math.min(1 - value.exponent - source.fractionBits, source.bias),
    ),
  ),
  unsignedReciprocalEstimate: ([bits]) =>
    bits >> 31n ? BigInt(reciprocalEstimate(Number(bits >> 23n))) << 23n : -1n,
  unsignedReciprocalRootEstimate: ([bits]) =>
    bits >> 30n ? BigInt(reciprocalRootEstimate(Number(bits >> 23n))) << 23n : -1n,
  round: unary(integral),
  roundToFit: rounded(([value], context) => {
    const whole = value.kind === "finite" ? signedUnits(value, 0, context.rounding) : undefined;
    const fits = whole !== undefined && BigInt.asIntN(context.bits, whole) === whole;
    return fits ? integral(value, context) : finite(true, 1n, context.bits - 1);
  }),
  convert: unary((value) => value),
  /** An operand as arithmetic sees it, flushed if FPCR says so, in a format at least as wide. */
  operand: ([bits], { source, target }) => target.packUnchanged(source.unpack(bits)),
  toSigned: toInteger(true),
  toUnsigned: toInteger(false),
  fromSigned: toFloat(true),
  fromUnsigned: toFloat(false),
  /** JavaScript's ToInt32, with bit 32 set if it lost nothing. */
  toJavaScriptInteger: ([bits], { source }) => {
    const value = source.unpack(bits);
    if (value.kind !== "finite") return 0n;
    const whole = BigInt.asIntN(32, signedUnits(value, 0));
    return BigInt.asUintN(32, whole) | (source.pack(fromInteger(whole)) === bits ? 1n << 32n : 0n);
  },
} satisfies Record<string, Operation>;

export type ExactOperation = keyof typeof OPERATIONS;

const NAMES = Object.keys(OPERATIONS) as ExactOperation[];

export interface Request {
  readonly operation: ExactOperation;
  readonly sourceSize: number;
  readonly targetSize: number;
  readonly laneCount: number;
  readonly rounding: number;
}

export function encodeRequest({ operation, sourceSize, targetSize, laneCount, rounding }: Request): number {
  return (
    sourceSize | (targetSize << 2) | (laneCount << 4) | (rounding << 8) | (NAMES.indexOf(operation) << 11)
  );
}

/**
 * Arm's floating point in integer arithmetic, for whatever WebAssembly's own cannot do: NaNs, halves, estimates
 * and FPCR's modes. Reads three vectors at `STATE.exactOperands`, and leaves the result in the first.
 */
export function computeExactly(state: DataView, request: number, bits: number): void {
  const name = NAMES[request >> 11];
  const fpcr = state.getUint32(STATE.fpcr, true);
  const [source, target] = [request & 3, (request >> 2) & 3].map(
    (size) => new Format(size, fpcr, name === "convert"),
  );
  const rounding = (request >> 8) & 7;
  const context = {
    source,
    target,
    bits,
    rounding: rounding === Rounding.current ? target.rounding : rounding,
  };
  const vectors = [0, 16, 32].map((offset) => {
    const start = STATE.exactOperands + offset;
    return state.getBigUint64(start, true) | (state.getBigUint64(start + 8, true) << 64n);
  });
  let result = 0n;
  for (let lane = 0; lane < ((request >> 4) & 15); lane++) {
    const operands = vectors.map((vector) =>
      BigInt.asUintN(source.width, vector >> BigInt(lane * source.width)),
    );
    result |=
      BigInt.asUintN(target.width, OPERATIONS[name](operands, context)) << BigInt(lane * target.width);
  }
  state.setBigUint64(STATE.exactOperands, result, true);
  state.setBigUint64(STATE.exactOperands + 8, result >> 64n, true);
}
