/** A two-operand operation: its bytes for each type that has it, and how it folds on integers. */
interface Operation {
  readonly i32?: readonly number[];
  readonly i64?: readonly number[];
  readonly f32?: readonly number[];
  readonly f64?: readonly number[];
  readonly v128?: readonly number[];
  readonly fold32?: (left: number, right: number) => number | boolean;
  readonly fold64?: (left: bigint, right: bigint) => bigint | boolean;
  /** The right operand that changes nothing. */
  readonly identity?: number;
  readonly commutes?: boolean;
  readonly compares?: boolean;
}

function arithmetic(opcode: number, rest: Operation, float?: number): Operation {
  const floats = float === undefined ? {} : { f32: [float], f64: [float + 14] };
  return { i32: [opcode], i64: [opcode + 18], ...floats, ...rest };
}

function comparison(
  opcode: number,
  holds: (left: number | bigint, right: number | bigint) => boolean,
  float?: number,
): Operation {
  const integers = { i32: [opcode], i64: [opcode + 11], compares: true };
  if (float !== undefined)
    return { ...integers, f32: [float], f64: [float + 6], fold32: holds, fold64: holds };
  return {
    ...integers,
    fold32: (left, right) => holds(left >>> 0, right >>> 0),
    fold64: (left, right) => holds(unsigned(left), unsigned(right)),
  };
}

function unsigned(value: bigint): bigint {
  return BigInt.asUintN(64, value);
}

const OPERATIONS = {
  add: arithmetic(
    0x6a,
    { fold32: (a, b) => a + b, fold64: (a, b) => a + b, identity: 0, commutes: true },
    0x92,
  ),
  sub: arithmetic(0x6b, { fold32: (a, b) => a - b, fold64: (a, b) => a - b, identity: 0 }, 0x93),
  mul: arithmetic(0x6c, { fold32: Math.imul, fold64: (a, b) => a * b, identity: 1, commutes: true }, 0x94),
  divSigned: arithmetic(0x6d, {}),
  div: arithmetic(0x6e, {}, 0x95),
  and: arithmetic(0x71, {
    v128: [0xfd, 0x4e],
    fold32: (a, b) => a & b,
    fold64: (a, b) => a & b,
    identity: -1,
    commutes: true,
  }),
  or: arithmetic(0x72, {
    v128: [0xfd, 0x50],
    fold32: (a, b) => a | b,
    fold64: (a, b) => a | b,
    identity: 0,
    commutes: true,
  }),
  xor: arithmetic(0x73, {
    v128: [0xfd, 0x51],
    fold32: (a, b) => a ^ b,
    fold64: (a, b) => a ^ b,
    identity: 0,
    commutes: true,
  }),
  shl: arithmetic(0x74, { fold32: (a, b) => a << b, fold64: (a, b) => a << (b & 63n), identity: 0 }),
  sar: arithmetic(0x75, { fold32: (a, b) => a >> b, fold64: (a, b) => a >> (b & 63n), identity: 0 }),
  shr: arithmetic(0x76, {
    fold32: (a, b) => a >>> b,
    fold64: (a, b) => unsigned(a) >> (b & 63n),
    identity: 0,
  }),
  ror: arithmetic(0x78, {
    fold32: (a, b) => (a >>> b) | (a << -b),
    fold64: (a, b) => (unsigned(a) >> (b & 63n)) | (a << (-b & 63n)),
    identity: 0,
  }),
  eq: comparison(0x46, (a, b) => a === b, 0x5b),
  ne: comparison(0x47, (a, b) => a !== b, 0x5c),
  lt: comparison(0x48, (a, b) => a < b, 0x5d),
  gt: comparison(0x4a, (a, b) => a > b, 0x5e),
  le: comparison(0x4c, (a, b) => a <= b, 0x5f),
  ge: comparison(0x4e, (a, b) => a >= b, 0x60),
  below: comparison(0x49, (a, b) => a < b),
  above: comparison(0x4b, (a, b) => a > b),
  atMost: comparison(0x4d, (a, b) => a <= b),
  atLeast: comparison(0x4f, (a, b) => a >= b),
};

export type IntegerOperation = keyof typeof OPERATIONS;
export const INTEGER_OPERATIONS: Record<IntegerOperation, Operation> = OPERATIONS;

/** The f32 opcodes. Each f64 opcode is 14 higher. */
export const FLOAT_OPCODES = {
  abs: 0x8b,
  neg: 0x8c,
  ceil: 0x8d,
  floor: 0x8e,
  trunc: 0x8f,
  nearest: 0x90,
  sqrt: 0x91,
  min: 0x96,
  max: 0x97,
  copysign: 0x98,
} as const;
