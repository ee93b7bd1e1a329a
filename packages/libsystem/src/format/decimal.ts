// Exact digits of a double. JavaScript's own are exact too, but they stop at 100 and round a tie away from zero,
// so they serve only where the next digit is not a 5.

/** No double has more significant digits, or more digits after the point. */
const MOST_DIGITS = 1100;

/** A finite, non-negative value as `mantissa * 2 ** exponent`. */
function decompose(value: number): { mantissa: bigint; exponent: number } {
  const [bits] = new BigUint64Array(Float64Array.of(value).buffer);
  const biased = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  return { mantissa: biased === 0 ? fraction : fraction | (1n << 52n), exponent: Math.max(biased, 1) - 1075 };
}

/** The nearest integer to the quotient, and the even one at a tie. */
export function divideRounded(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const twiceRest = 2n * (dividend - quotient * divisor);
  return twiceRest > divisor || (twiceRest === divisor && quotient & 1n) ? quotient + 1n : quotient;
}

/** `mantissa * 2 ** binary * 10 ** decimal`, as a dividend and a divisor. */
export function asRatio(mantissa: bigint, binary: number, decimal: number): [bigint, bigint] {
  const side = (sign: number): bigint =>
    (10n ** BigInt(Math.max(sign * decimal, 0))) << BigInt(Math.max(sign * binary, 0));
  return [mantissa * side(1), side(-1)];
}

/** The digits of `value * 10 ** places`, rounded to an integer. */
function scaledDigits(value: number, places: number): string {
  const { mantissa, exponent } = decompose(value);
  const exact = Math.min(places, MOST_DIGITS);
  return divideRounded(...asRatio(mantissa, exponent, exact)) + "0".repeat(places - exact);
}

/** The digits before the point, and `places` digits after it. */
export function fixedDigits(value: number, places: number): [whole: string, fraction: string] {
  const isPlain = places < 100 && value < 1e21 && !value.toFixed(places + 1).endsWith("5");
  const digits = isPlain
    ? value.toFixed(places).replace(".", "")
    : scaledDigits(value, places).padStart(places + 1, "0");
  return [digits.slice(0, digits.length - places), digits.slice(digits.length - places)];
}

/** The first `count` significant digits, and the power of ten of the first. */
export function significantDigits(value: number, count: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: "0".repeat(count), exponent: 0 };
  if (count < 100 && !value.toExponential(count).includes("5e")) {
    const text = value.toExponential(count - 1);
    return {
      digits: text[0] + text.slice(2, count + 1),
      exponent: Number(text.slice(text.indexOf("e") + 1)),
    };
  }
  // The estimate starts low, so that a value just under a power of ten keeps all of its digits.
  for (let exponent = Math.floor(Math.log10(value) - 1e-9); ; exponent++) {
    const digits = scaledDigits(value, count - 1 - exponent);
    if (digits.length === count) return { digits, exponent };
  }
}

/** The hexadecimal digits after a leading 1, and the power of two. Without `places`, as many as are exact. */
export function hexadecimalDigits(value: number, places?: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: "0".repeat((places ?? 0) + 1), exponent: 0 };
  const { mantissa, exponent } = decompose(value);
  const missing = 53 - mantissa.toString(2).length;
  const kept = Math.min(places ?? 13, 13);
  const rounded = divideRounded(mantissa << BigInt(missing), 16n ** BigInt(13 - kept)).toString(16);
  return {
    digits: places === undefined ? rounded.replace(/0+$/, "") : rounded.padEnd(places + 1, "0"),
    exponent: exponent + 52 - missing,
  };
}
