// What JavaScript's Math lacks, or does differently from C.
import { type FloatFormat, scaleByPowerOfTwo } from "../format/parse-number.ts";

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);
export const withSignOf = (value: number, sign: number): number =>
  (isNegative(sign) ? -1 : 1) * Math.abs(value);

/** The `e` with `2 ** e <= |value| < 2 ** (e + 1)`, for a finite value that is not zero. */
export function exponentOf(value: number): number {
  const estimate = Math.round(Math.log2(Math.abs(value)));
  return scaleByPowerOfTwo(Math.abs(value), -estimate) < 1 ? estimate - 1 : estimate;
}

/** A sum of two doubles, which holds about 106 bits. */
type Pair = readonly [high: number, low: number];

function split(value: number): Pair {
  const scaled = value * (2 ** 27 + 1);
  const high = scaled - (scaled - value);
  return [high, value - high];
}

function multiply([a, aLow]: Pair, [b, bLow]: Pair): Pair {
  const [a1, a2] = split(a);
  const [b1, b2] = split(b);
  const product = a * b;
  const error = a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2 + (a * bLow + aLow * b);
  return [product + error, product - (product + error) + error];
}

/** `Math.pow` misses even `10 ** -5`, and programs print such powers, so whole exponents get twice the bits. */
function wholePower(base: number, exponent: number): number {
  const scale = Math.round(Math.log2(Math.abs(base)));
  let square: Pair = [scaleByPowerOfTwo(base, -scale), 0];
  let result: Pair = [1, 0];
  for (let rest = Math.abs(exponent); rest > 0; rest >>= 1) {
    if (rest & 1) result = multiply(result, square);
    square = multiply(square, square);
  }
  if (exponent > 0) return scaleByPowerOfTwo(result[0], scale * exponent);
  const estimate = 1 / result[0];
  const [high, low] = multiply(result, [estimate, 0]);
  return scaleByPowerOfTwo(estimate + estimate * (1 - high - low), scale * exponent);
}

export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  const isWhole = Number.isInteger(exponent) && Math.abs(exponent) <= 1100;
  return isWhole && base !== 0 && Number.isFinite(base) ? wholePower(base, exponent) : base ** exponent;
}

/** `Math.hypot` scales its arguments, and so misses even whole results. It is needed only near the ends of the range. */
export function hypot(x: number, y: number): number {
  const squares = x * x + y * y;
  return squares > 1e-290 && squares < Infinity ? Math.sqrt(squares) : Math.hypot(x, y);
}

/** IEEE's remainder, and the low bits of the quotient with its sign. */
export function remainder(x: number, y: number): { remainder: number; quotient: number } {
  const divisor = Math.abs(y);
  let rest = Math.abs(x) % (8 * divisor);
  let quotient = 0;
  for (let bit = 4; bit >= 1; bit /= 2) {
    if (rest < bit * divisor) continue;
    rest -= bit * divisor;
    quotient += bit;
  }
  if (rest > divisor - rest || (rest === divisor - rest && quotient % 2 === 1)) {
    rest -= divisor;
    quotient++;
  }
  return {
    remainder: isNegative(x) ? -rest : rest,
    quotient: isNegative(x) === isNegative(y) ? quotient : -quotient,
  };
}

export function nextAfter(from: number, toward: number, format: FloatFormat): number {
  if (Number.isNaN(from) || Number.isNaN(toward)) return Number.NaN;
  if (from === toward) return toward;
  if (from === 0) return withSignOf(scaleByPowerOfTwo(1, format.smallest), toward);
  const step = toward > from === from > 0 ? 1 : -1;
  if (format.precision === 24) {
    const value = Float32Array.of(from);
    new Int32Array(value.buffer)[0] += step;
    return value[0];
  }
  const value = Float64Array.of(from);
  new BigInt64Array(value.buffer)[0] += BigInt(step);
  return value[0];
}

/** `sin(pi * x)` and `cos(pi * x)`. The argument is reduced exactly, so halves and wholes give exact results. */
export function sinCosPi(x: number): { sin: number; cos: number } {
  const halves = Math.round((Math.abs(x) % 2) * 2);
  const angle = ((Math.abs(x) % 2) - halves / 2) * Math.PI;
  const turned = [Math.sin(angle), Math.cos(angle), 0 - Math.sin(angle), -Math.cos(angle)];
  const sin = turned[halves % 4] ?? Number.NaN;
  return { sin: isNegative(x) ? -sin : sin, cos: turned[(halves + 1) % 4] ?? Number.NaN };
}
