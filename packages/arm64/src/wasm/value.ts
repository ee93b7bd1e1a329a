import { FLOAT_OPCODES, INTEGER_OPERATIONS, type IntegerOperation } from "./scalar-opcodes.ts";

export type Type = "i32" | "i64" | "f32" | "f64" | "v128";

/** A plain number stands for a constant of the other operand's type. */
export type Operand = Value | number | bigint;

export interface Signature {
  readonly parameters: readonly Type[];
  readonly result?: Type;
}

/** A function that a module either defines or imports under this name. */
export interface Callee extends Signature {
  readonly name: string;
}

/** What follows a value's operands: instruction bytes, a call, or one of the forms that have no fixed bytes. */
export type Operator = readonly number[] | Callee | "constant" | "choose" | { readonly local: number };

const NO_OPERANDS: readonly Value[] = [];

/**
 * A WebAssembly expression without side effects. Integer operations on constants fold, which is what
 * specializes one description of an instruction to a known instruction word.
 */
export class Value {
  readonly type: Type;
  readonly operator: Operator;
  readonly operands: readonly Value[];
  /** Signed: a bigint for i64, otherwise a number. */
  readonly constant: number | bigint | undefined;
  /** How many expressions use this one, so that a shared one is computed once. */
  uses = 0;
  /** A value that has the same bits in the opposite order. */
  mirror: Value | undefined = undefined;

  constructor(type: Type, operator: Operator, operands = NO_OPERANDS, constant?: number | bigint) {
    this.type = type;
    this.operator = operator;
    this.operands = operands;
    this.constant = constant;
    for (let index = 0; index < operands.length; index++) operands[index].uses++;
  }

  get width(): number {
    return this.type === "i32" || this.type === "f32" ? 32 : this.type === "v128" ? 128 : 64;
  }

  add(other: Operand): Value {
    return this.#binary("add", other);
  }
  sub(other: Operand): Value {
    return this.#binary("sub", other);
  }
  mul(other: Operand): Value {
    return this.#binary("mul", other);
  }
  divSigned(other: Operand): Value {
    return this.#binary("divSigned", other);
  }
  div(other: Operand): Value {
    return this.#binary("div", other);
  }
  and(other: Operand): Value {
    return this.#binary("and", other);
  }
  or(other: Operand): Value {
    return this.#binary("or", other);
  }
  xor(other: Operand): Value {
    return this.#binary("xor", other);
  }
  /** Shift and rotation amounts are taken modulo the width, and may have either integer type. */
  shl(amount: Operand): Value {
    return this.#binary("shl", amount);
  }
  shr(amount: Operand): Value {
    return this.#binary("shr", amount);
  }
  sar(amount: Operand): Value {
    return this.#binary("sar", amount);
  }
  ror(amount: Operand): Value {
    return this.#binary("ror", amount);
  }
  eq(other: Operand): Value {
    return this.#binary("eq", other);
  }
  ne(other: Operand): Value {
    return this.#binary("ne", other);
  }
  /** Signed or floating-point order. */
  lt(other: Operand): Value {
    return this.#binary("lt", other);
  }
  le(other: Operand): Value {
    return this.#binary("le", other);
  }
  gt(other: Operand): Value {
    return this.#binary("gt", other);
  }
  ge(other: Operand): Value {
    return this.#binary("ge", other);
  }
  /** Unsigned order. */
  below(other: Operand): Value {
    return this.#binary("below", other);
  }
  atMost(other: Operand): Value {
    return this.#binary("atMost", other);
  }
  above(other: Operand): Value {
    return this.#binary("above", other);
  }
  atLeast(other: Operand): Value {
    return this.#binary("atLeast", other);
  }

  not(): Value {
    return this.type === "v128" ? new Value("v128", [0xfd, 0x4d], [this]) : this.xor(-1);
  }

  neg(): Value {
    if (this.type === "f32" || this.type === "f64") return this.float("neg");
    return constant(this.type, 0).sub(this);
  }

  isZero(): Value {
    if (this.constant !== undefined) return i32(this.constant ? 0 : 1);
    return new Value("i32", this.type === "i32" ? IS_ZERO_32 : IS_ZERO_64, [this]);
  }

  get isZeroTest(): boolean {
    return this.operator === IS_ZERO_32 || this.operator === IS_ZERO_64;
  }

  leadingZeros(): Value {
    if (this.mirror) return new Value(this.type, [this.type === "i32" ? 0x68 : 0x7a], [this.mirror]);
    if (typeof this.constant === "number") return i32(Math.clz32(this.constant));
    return new Value(this.type, [this.type === "i32" ? 0x67 : 0x79], [this]);
  }

  /** Bits `high` down to `low`, as Arm's manual numbers them. */
  bits(high: number, low: number = high): Value {
    return this.shr(low).zeroExtend(high - low + 1);
  }

  /** Keeps the type, and clears everything above the low `width` bits. */
  zeroExtend(width: number): Value {
    if (width >= this.width) return this;
    return this.and(width <= 32 ? 2 ** width - 1 : (1n << BigInt(width)) - 1n);
  }

  /** Keeps the type, and copies bit `width - 1` upwards. */
  signExtend(width: number): Value {
    if (width >= this.width) return this;
    if (this.constant === undefined && (width === 8 || width === 16 || width === 32)) {
      return new Value(this.type, [(this.type === "i32" ? 0xc0 : 0xc2) + (width >> 4)], [this]);
    }
    return this.shl(this.width - width).sar(this.width - width);
  }

  /** Truncates or zero-extends an integer. */
  to(type: Type): Value {
    if (type === this.type) return this;
    if (typeof this.constant === "number") return i64(this.constant >>> 0);
    if (this.constant !== undefined) return i32(Number(BigInt.asIntN(32, this.constant)));
    if (type === "i64") return new Value("i64", EXTEND, [this]);
    return this.operator === EXTEND ? this.operands[0] : new Value("i32", WRAP, [this]);
  }

  /** Truncates or sign-extends an integer. */
  toSigned(type: Type): Value {
    if (type === "i32" || this.type === "i64") return this.to(type);
    return this.constant === undefined ? new Value("i64", [0xac], [this]) : i64(this.constant);
  }

  /** The same bits as a float if this is an integer, and the reverse. */
  reinterpret(): Value {
    const [type, operator] = REINTERPRET[this.type];
    return this.operator === REINTERPRET[type][1] ? this.operands[0] : new Value(type, operator, [this]);
  }

  float(name: keyof typeof FLOAT_OPCODES, ...others: Value[]): Value {
    return new Value(this.type, [FLOAT_OPCODES[name] + (this.type === "f64" ? 14 : 0)], [this, ...others]);
  }

  /** Splits `base + constant` into its parts. */
  splitOffset(): [base: Value, offset: number] {
    const offset = this.operator === INTEGER_OPERATIONS.add.i64 ? this.operands[1].constant : undefined;
    return offset !== undefined && offset < 2 ** 31 && offset > -(2 ** 31)
      ? [this.operands[0], Number(offset)]
      : [this, 0];
  }

  #binary(name: IntegerOperation, operand: Operand): Value {
    const operation = INTEGER_OPERATIONS[name];
    const type = this.type;
    const other = like(this, operand).to(type);
    const result = operation.compares ? "i32" : type;
    const left = this.constant;
    const right = other.constant;
    if (type === "i32" || type === "i64") {
      if (right !== undefined) {
        if (typeof left === "number" && operation.fold32) {
          return i32(Number(operation.fold32(left, Number(right))));
        }
        if (typeof left === "bigint" && operation.fold64) {
          const folded = operation.fold64(left, BigInt(right));
          return typeof folded === "boolean" ? i32(Number(folded)) : i64(folded);
        }
        if (Number(right) === operation.identity) return this;
        if (name === "and" && !right) return other;
        if (name === "sub") return this.add(-right);
      } else if (left !== undefined && operation.commutes) return other.#binary(name, this);
    }
    const operator = operation[type];
    if (!operator) throw new TypeError(`${type} has no ${name}`);
    return new Value(result, operator, [this, other]);
  }
}

const IS_ZERO_32 = [0x45];
const IS_ZERO_64 = [0x50];
const EXTEND = [0xad];
const WRAP = [0xa7];
const REINTERPRET: Record<Type, [Type, number[]]> = {
  f32: ["i32", [0xbc]],
  f64: ["i64", [0xbd]],
  i32: ["f32", [0xbe]],
  i64: ["f64", [0xbf]],
  v128: ["v128", []],
};

export function i32(value: number): Value {
  return new Value("i32", "constant", NO_OPERANDS, value | 0);
}

export function i64(value: number | bigint): Value {
  return new Value("i64", "constant", NO_OPERANDS, BigInt.asIntN(64, BigInt(value)));
}

export function constant(type: Type, value: number | bigint): Value {
  if (type === "i64") return i64(value);
  if (type === "i32") return i32(typeof value === "number" ? value : Number(BigInt.asIntN(32, value)));
  return new Value(type, "constant", NO_OPERANDS, type === "v128" ? BigInt(value) : Number(value));
}

function like(model: Value, operand: Operand): Value {
  return operand instanceof Value ? operand : constant(model.type, operand);
}

/** Computes both values, without a branch. */
export function select(condition: Value, whenTrue: Value, otherwise: Operand): Value {
  const whenFalse = like(whenTrue, otherwise);
  if (condition.constant !== undefined) return condition.constant ? whenTrue : whenFalse;
  return new Value(whenTrue.type, [0x1b], [whenTrue, whenFalse, condition]);
}

/** Computes only the chosen value. */
export function choose(condition: Value, whenTrue: Value, otherwise: Operand): Value {
  const whenFalse = like(whenTrue, otherwise);
  if (condition.constant !== undefined) return condition.constant ? whenTrue : whenFalse;
  return new Value(whenTrue.type, "choose", [condition, whenTrue, whenFalse]);
}

export function call(callee: Callee, ...operands: Value[]): Value {
  return new Value(callee.result ?? "i32", callee, operands);
}

const CONVERSIONS: Record<string, [signed: number[], unsigned?: number[]]> = {
  "f32 i32": [
    [0xfc, 0],
    [0xfc, 1],
  ],
  "f64 i32": [
    [0xfc, 2],
    [0xfc, 3],
  ],
  "f32 i64": [
    [0xfc, 4],
    [0xfc, 5],
  ],
  "f64 i64": [
    [0xfc, 6],
    [0xfc, 7],
  ],
  "i32 f32": [[0xb2], [0xb3]],
  "i64 f32": [[0xb4], [0xb5]],
  "i32 f64": [[0xb7], [0xb8]],
  "i64 f64": [[0xb9], [0xba]],
  "f64 f32": [[0xb6]],
  "f32 f64": [[0xbb]],
};

/** Converts by numeric value. A float becomes an integer by truncation, and saturates. */
export function convert(value: Value, type: Type, unsigned = false): Value {
  if (value.type === type) return value;
  const [signedForm, unsignedForm = signedForm] = CONVERSIONS[`${value.type} ${type}`];
  return new Value(type, unsigned ? unsignedForm : signedForm, [value]);
}
