import { zeroVector } from "../wasm/simd.ts";
import { i32, select, type Value } from "../wasm/value.ts";
import { Lanes } from "./lane-arithmetic.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rm, rn } from "./machine.ts";
import { broadcast, lowBytes, unzip, zip } from "./vector.ts";

/** The element sizes that an instruction allows, as letters from "bhsd": for vectors, then, after a space, for scalars. */
export type Sizes = string;

export interface Operands {
  readonly machine: Machine;
  readonly lanes: Lanes;
  readonly n: Value;
  readonly m: Value;
  /** What the destination holds. */
  readonly d: Value;
}

/** Where a result goes: lane for lane, to the whole register, or, at half the width, to the half that Q selects. */
export type Placement = "same" | "long" | "narrow";

export interface IntegerOperation {
  readonly sizes: Sizes;
  readonly placement?: Placement;
  /** Where the U bit does not say. */
  readonly signed?: boolean;
  readonly compute: (operands: Operands) => Value;
}

/** Bit 28 makes an instruction scalar. A scalar is computed as a vector, of which one lane is kept. */
export function executeInteger(
  machine: Machine,
  operation: IntegerOperation,
  size: number,
  m: Value,
): Effect {
  const { sizes, placement = "same", signed = !machine.choice(29), compute } = operation;
  const [allowsVector, allowsScalar] = `${sizes} `
    .split(" ")
    .map((letters) => letters.includes("bhsd"[size]));
  if (!allowsVector && !allowsScalar) return machine.undefined();
  const isScalar = allowsVector && allowsScalar ? machine.field(28) : i32(machine.choice(28));
  if (allowsVector !== allowsScalar && isScalar.constant !== Number(allowsScalar)) return machine.undefined();
  const q = machine.field(30);
  // Scalars always have Q set, and one lane of 64 bits is not a vector.
  machine.undefinedIf(q.isZero().and(isScalar.or(Number(size === 3 && placement === "same"))));
  const d = machine.v(rd(machine));
  const result = compute({ machine, lanes: new Lanes(size, signed), n: machine.v(rn(machine)), m, d });
  if (placement === "narrow") {
    const packed = unzip(size, result, zeroVector(), 0);
    return machine.setV(
      rd(machine),
      half(machine) ? zip(3, d, packed, 0) : lowBytes(packed, select(isScalar, i32(1 << size), 16)),
    );
  }
  const bytes =
    placement === "long"
      ? select(isScalar, i32(2 << size), 16)
      : select(isScalar, i32(1 << size), i32(8).shl(q));
  machine.setV(rd(machine), lowBytes(result, bytes));
}

/** Which half of a register a widening or narrowing instruction uses. */
export function half(machine: Machine): number {
  return machine.choice(28) ? 0 : machine.choice(30);
}

/** An instruction whose size is in bits 23 and 22. `u` is bit 29, and `rest` is bits 21 to 10. */
export function sized(u: string, rest: string, operation: IntegerOperation): Encoding {
  return encoding(`0 . ${u} . 1110 .. ${rest} ..... .....`, (machine) =>
    executeInteger(machine, operation, machine.choice(23, 22), machine.v(rm(machine))),
  );
}

/** The lane that a by-element instruction's H, L and M bits choose, in every lane. */
export function indexedElement(machine: Machine, size: number): Value {
  const index = machine.field(11).shl(2).or(machine.field(21, 20));
  const register = size === 1 ? machine.field(19, 16) : rm(machine);
  return broadcast(machine.v(register), size, index.shr(size - 1));
}

/** The by-element form of an operation on halfwords or words. */
export function byElement(u: string, opcode: string, operation: IntegerOperation): Encoding {
  return encoding(`0 . ${u} . 1111 .. . . .... ${opcode} . 0 ..... .....`, (machine) => {
    const size = machine.choice(23, 22);
    return size === 1 || size === 2
      ? executeInteger(machine, operation, size, indexedElement(machine, size))
      : machine.undefined();
  });
}
