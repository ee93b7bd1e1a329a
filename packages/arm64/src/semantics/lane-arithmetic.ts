import { blend, type LaneOperation, lanes, splat, zeroVector } from "../wasm/simd.ts";
import { i32, type Value } from "../wasm/value.ts";
import { unzip } from "./vector.ts";

/** Integer arithmetic on lanes of one size and signedness, with the cases that WebAssembly lacks filled in. */
export class Lanes {
  readonly size: number;
  readonly signed: boolean;
  readonly width: number;

  constructor(size: number, signed: boolean) {
    this.size = size;
    this.signed = signed;
    this.width = 8 << size;
  }

  get wide(): Lanes {
    return new Lanes(this.size + 1, this.signed);
  }
  get asSigned(): Lanes {
    return new Lanes(this.size, true);
  }
  get asUnsigned(): Lanes {
    return new Lanes(this.size, false);
  }
  get least(): bigint {
    return this.signed ? -(1n << BigInt(this.width - 1)) : 0n;
  }
  get greatest(): bigint {
    return this.least + (1n << BigInt(this.width)) - 1n;
  }

  all(value: number | bigint): Value {
    return splat(this.size, value);
  }
  add(left: Value, right: Value): Value {
    return lanes("add", this.size, left, right);
  }
  sub(left: Value, right: Value): Value {
    return lanes("sub", this.size, left, right);
  }
  neg(value: Value): Value {
    return lanes("neg", this.size, value);
  }
  abs(value: Value): Value {
    return lanes("abs", this.size, value);
  }
  equal(left: Value, right: Value): Value {
    return lanes("eq", this.size, left, right);
  }
  isZero(value: Value): Value {
    return this.equal(value, zeroVector());
  }
  isNegative(value: Value): Value {
    return lanes("gtSigned", this.size, zeroVector(), value);
  }

  mul(left: Value, right: Value): Value {
    if (this.size > 0) return lanes("mul", this.size, left, right);
    return unzip(0, this.mulLong(left, right, 0), this.mulLong(left, right, 1), 0);
  }

  greater(left: Value, right: Value): Value {
    if (this.signed || this.size < 3) return this.#bySign("gt", left, right);
    const sign = this.all(this.asSigned.least);
    return this.asSigned.greater(left.xor(sign), right.xor(sign));
  }

  atLeast(left: Value, right: Value): Value {
    return this.size < 3 ? this.#bySign("ge", left, right) : this.greater(right, left).not();
  }

  max(left: Value, right: Value): Value {
    return this.size < 3 ? this.#bySign("max", left, right) : blend(this.greater(left, right), left, right);
  }

  min(left: Value, right: Value): Value {
    return this.size < 3 ? this.#bySign("min", left, right) : blend(this.greater(left, right), right, left);
  }

  absoluteDifference(left: Value, right: Value): Value {
    return this.sub(this.max(left, right), this.min(left, right));
  }

  /** The amount is less than the width. */
  shl(value: Value, amount: Value | number): Value {
    return lanes("shl", this.size, value, typeof amount === "number" ? i32(amount) : amount);
  }

  shr(value: Value, amount: Value | number): Value {
    return this.#bySign("shr", value, typeof amount === "number" ? i32(amount) : amount);
  }

  /** The amount is from 1 to the width. */
  shiftRight(value: Value, amount: Value, rounds: boolean): Value {
    if (!rounds && amount.below(this.width).constant) return this.shr(value, amount);
    return this.halve(this.shr(value, amount.sub(1)), rounds);
  }

  halve(value: Value, rounds: boolean): Value {
    return rounds ? this.sub(value, this.shr(value, 1)) : this.shr(value, 1);
  }

  /** The limit on the side of `value`'s sign. */
  limitToward(value: Value): Value {
    return this.signed ? this.isNegative(value).xor(this.all(this.greatest)) : this.all(-1);
  }

  addSaturating(left: Value, right: Value): Value {
    if (this.size < 2) return this.#bySign("addSaturate", left, right);
    const sum = this.add(left, right);
    if (!this.signed) return sum.or(this.greater(left, sum));
    return blend(this.isNegative(sum.xor(left).and(sum.xor(right))), this.limitToward(left), sum);
  }

  subSaturating(left: Value, right: Value): Value {
    if (this.size < 2) return this.#bySign("subSaturate", left, right);
    const difference = this.sub(left, right);
    if (!this.signed) return difference.and(this.greater(left, right));
    return blend(
      this.isNegative(left.xor(right).and(left.xor(difference))),
      this.limitToward(left),
      difference,
    );
  }

  /** The low (0) or high (1) half of the lanes, at twice the width. */
  widen(value: Value, half: number): Value {
    return this.#bySign(half ? "extendHigh" : "extendLow", value);
  }

  mulLong(left: Value, right: Value, half: number): Value {
    return this.#bySign(half ? "mulHigh" : "mulLow", left, right);
  }

  /** The sums of neighbouring lanes, at twice the width. */
  addPairsLong(value: Value): Value {
    if (this.size < 2) return this.#bySign("addPairs", value);
    const { wide } = this;
    return wide.add(wide.shr(wide.shl(value, 32), 32), wide.shr(value, 32));
  }

  /** Limits each lane to what `target` can hold. */
  clamp(value: Value, target: Lanes): Value {
    const capped = this.min(value, this.all(target.greatest));
    return this.signed ? this.max(capped, this.all(target.least)) : capped;
  }

  #bySign(name: StemOf<LaneOperation>, ...operands: Value[]): Value {
    return lanes(`${name}${this.signed ? "Signed" : "Unsigned"}`, this.size, ...operands);
  }
}

type StemOf<Name> = Name extends `${infer Stem}Unsigned` ? Stem : never;
