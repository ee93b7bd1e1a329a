/** The first four are the values of FPCR's RMode field, and of the `rmode` field of conversions. */
export const Rounding = { nearest: 0, up: 1, down: 2, zero: 3, away: 4, odd: 5, current: 6 } as const;

/** A finite number is `mantissa * 2^exponent`. A NaN's mantissa is its fraction, aligned as a double's. */
export interface Float {
  readonly kind: "finite" | "infinite" | "nan";
  readonly negative: boolean;
  readonly mantissa: bigint;
  readonly exponent: number;
}

export const QUIET_BIT: bigint = 1n << 51n;
export const DEFAULT_NAN: Float = { kind: "nan", negative: false, mantissa: QUIET_BIT, exponent: 0 };

const FLUSH_HALF = 1 << 19;
const FLUSH = 1 << 24;
const USE_DEFAULT_NAN = 1 << 25;
const ALTERNATIVE_HALF = 1 << 26;

export function finite(negative: boolean, mantissa: bigint, exponent = 0): Float {
  return { kind: "finite", negative, mantissa, exponent };
}

export function infinite(negative: boolean): Float {
  return { kind: "infinite", negative, mantissa: 1n, exponent: 0 };
}

export function bitLength(value: bigint): number {
  const digits = value.toString(16);
  return digits.length * 4 + 28 - Math.clz32(Number.parseInt(digits[0], 16));
}

/** The magnitude of a finite number, in whole units of `2^exponent`. */
export function roundToUnits(value: Float, exponent: number, rounding: number): bigint {
  const shift = BigInt(exponent - value.exponent);
  const whole = value.mantissa >> shift;
  const rest = value.mantissa - (whole << shift);
  if (rest === 0n) return whole;
  const half = 1n << (shift - 1n);
  const isOdd = (whole & 1n) === 1n;
  const increments = [
    rest > half || (rest === half && isOdd),
    !value.negative,
    value.negative,
    false,
    rest >= half,
    !isOdd,
  ];
  return increments[rounding] ? whole + 1n : whole;
}

/** One floating-point format, under one value of FPCR. */
export class Format {
  readonly width: number;
  readonly fractionBits: number;
  readonly bias: number;
  readonly rounding: number;
  readonly flushes: boolean;
  readonly #usesDefaultNan: boolean;
  /** Arm's alternative half precision, which has no infinities or NaNs. */
  readonly #isAlternative: boolean;

  /** Conversions between formats have their own rules for halves. */
  constructor(size: number, fpcr: number, converts = false) {
    this.width = 8 << size;
    this.fractionBits = [0, 10, 23, 52][size];
    this.bias = 2 ** (this.width - this.fractionBits - 2) - 1;
    this.rounding = (fpcr >> 22) & 3;
    this.flushes = size === 1 ? !converts && (fpcr & FLUSH_HALF) !== 0 : (fpcr & FLUSH) !== 0;
    this.#usesDefaultNan = (fpcr & USE_DEFAULT_NAN) !== 0;
    this.#isAlternative = size === 1 && converts && (fpcr & ALTERNATIVE_HALF) !== 0;
  }

  unpack(bits: bigint): Float {
    const negative = bits >> BigInt(this.width - 1) === 1n;
    const fraction = BigInt.asUintN(this.fractionBits, bits);
    const biased = Number(bits >> BigInt(this.fractionBits)) & (2 * this.bias + 1);
    const unit = Math.max(biased, 1) - this.bias - this.fractionBits;
    if (biased === 0) return finite(negative, this.flushes ? 0n : fraction, unit);
    if (biased <= 2 * this.bias || this.#isAlternative) {
      return finite(negative, fraction | (1n << BigInt(this.fractionBits)), unit);
    }
    if (fraction === 0n) return infinite(negative);
    return { kind: "nan", negative, mantissa: fraction << BigInt(52 - this.fractionBits), exponent: 0 };
  }

  /** Rounds a result. A NaN becomes quiet. */
  pack(value: Float, rounding: number = this.rounding): bigint {
    if (value.kind !== "nan") return this.#signed(value, this.#magnitude(value, rounding));
    if (this.#isAlternative) return this.#signed(value, 0n);
    return this.packUnchanged(
      this.#usesDefaultNan ? DEFAULT_NAN : { ...value, mantissa: value.mantissa | QUIET_BIT },
    );
  }

  /** As `pack`, but a NaN stays as it is. */
  packUnchanged(value: Float): bigint {
    if (value.kind !== "nan") return this.pack(value);
    return this.#signed(value, this.#infinity() | (value.mantissa >> BigInt(52 - this.fractionBits)));
  }

  #magnitude(value: Float, rounding: number): bigint {
    const limit = this.#isAlternative ? 0x7fffn : this.#infinity();
    if (value.kind === "infinite") return limit;
    const leading = value.exponent + bitLength(value.mantissa) - 1;
    const least = 1 - this.bias;
    if (value.mantissa === 0n || (leading < least && this.flushes)) return 0n;
    const exponent = Math.max(leading, least);
    // The hidden bit, and any carry out of the fraction, add to the exponent field.
    const units = roundToUnits(value, exponent - this.fractionBits, rounding);
    const bits = (BigInt(exponent - least) << BigInt(this.fractionBits)) + units;
    if (bits < limit) return bits;
    const outwards = value.negative ? Rounding.down : Rounding.up;
    return this.#isAlternative || rounding === Rounding.nearest || rounding === outwards ? limit : limit - 1n;
  }

  #infinity(): bigint {
    return BigInt(2 * this.bias + 1) << BigInt(this.fractionBits);
  }

  #signed({ negative }: Float, magnitude: bigint): bigint {
    return negative ? magnitude | (1n << BigInt(this.width - 1)) : magnitude;
  }
}
