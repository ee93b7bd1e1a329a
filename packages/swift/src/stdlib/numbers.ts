// Integers, floating-point numbers and `Bool`, and how they cross to `NSNumber`.
import {
  type Address,
  type CType,
  double,
  float,
  foundation,
  type Guest,
  type GuestTask,
  id,
  immediately,
  int64,
  objcRuntime,
  uint64,
} from "@premain/phase/guest";
import type { Bridge, Hashing, SystemType } from "../metadata/system-types.ts";
import { plainBytes, smallInteger } from "../metadata/value-models.ts";
import { hashingBy } from "./hashable.ts";
import { wordBytes } from "./hasher.ts";

export interface NumberType extends SystemType {
  readonly hashing: Hashing;
  readonly describe: NonNullable<SystemType["describe"]>;
  /** How a value travels in a register. */
  readonly register: CType<bigint> | CType<number>;
  /** As `NSNumber`'s methods spell it. */
  readonly objcName: string;
}

function* numberBridgeObject(
  guest: Guest,
  selector: string,
  type: CType<unknown>,
  value: unknown,
): GuestTask<Address> {
  const objc = objcRuntime(guest);
  return objc.retain(yield* objc.send(objc.getClass("NSNumber"), selector, [type], id, value));
}

/** An `NSNumber` becomes a Swift number only if nothing is lost. */
function numberBridge<T>(
  objcName: string,
  type: CType<T>,
  read: (guest: Guest, value: Address) => T,
  writeExactly: (guest: Guest, value: Address, number: number | bigint) => boolean,
): Bridge {
  return {
    className: "NSNumber",
    toObject: (guest, value) => numberBridgeObject(guest, `numberWith${objcName}:`, type, read(guest, value)),
    *fromObject(guest, value, object) {
      const number = yield* foundation(guest).toPlain(object);
      return writeExactly(guest, value, typeof number === "bigint" ? number : Number(number));
    },
  };
}

function integer(mangled: string, size: number, isSigned: boolean, objcName: string): NumberType {
  const narrow = (value: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(8 * size, value);
  const read = ({ memory }: Guest, value: Address): bigint =>
    narrow(memory.bytes(value, size).reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n));
  return {
    mangled,
    objcName,
    register: uint64,
    values: () => plainBytes(size),
    hashing: hashingBy((guest, value) => guest.memory.bytes(value, size)),
    describe: (guest, value) => immediately(() => String(read(guest, value))),
    bridge: numberBridge(objcName, int64, read, (guest, value, number) => {
      const fits =
        (typeof number === "bigint" || Number.isInteger(number)) && narrow(BigInt(number)) === BigInt(number);
      if (fits) guest.memory.write(value, wordBytes(BigInt(number), size));
      return fits;
    }),
  };
}

/** The fewest digits that read back as the same value. They have an exponent outside the range of exact integers. */
export function describeFloat(value: number, isSingle = false): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value < 0 ? "-inf" : "inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  let shortest = value;
  for (let digits = 9; isSingle && digits > 0; digits--)
    if (Math.fround(Number(value.toPrecision(digits))) === value)
      shortest = Number(value.toPrecision(digits));
  if (Math.abs(shortest) < 1e-4 || Math.abs(value) > 2 ** (isSingle ? 24 : 53))
    return shortest.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(shortest) ? `${shortest}.0` : String(shortest);
}

function floating(mangled: string, type: CType<number>, objcName: string): NumberType {
  const read = ({ memory }: Guest, value: Address): number => memory.load(type, value);
  const isSingle = type.size === 4;
  return {
    mangled,
    objcName,
    register: type,
    values: () => plainBytes(type.size),
    hashing: {
      bytes: (guest, value) =>
        immediately(() =>
          read(guest, value) === 0 ? new Uint8Array(type.size) : guest.memory.bytes(value, type.size),
        ),
      equal: (guest, left, right) => immediately(() => read(guest, left) === read(guest, right)),
    },
    describe: (guest, value) => immediately(() => describeFloat(read(guest, value), isSingle)),
    bridge: numberBridge(objcName, type, read, (guest, value, number) => {
      const nearest = isSingle ? Math.fround(Number(number)) : Number(number);
      guest.memory.store(type, value, nearest);
      return typeof number === "bigint" ? BigInt(nearest) === number : Object.is(nearest, number);
    }),
  };
}

const boolType: NumberType = {
  mangled: "Sb",
  objcName: "Bool",
  register: uint64,
  values: (guest) => smallInteger(guest, 2),
  hashing: hashingBy((guest, value) => Uint8Array.of(guest.memory.u8(value) & 1)),
  describe: (guest, value) => immediately(() => String((guest.memory.u8(value) & 1) === 1)),
  bridge: numberBridge(
    "Bool",
    int64,
    (guest, value) => BigInt(guest.memory.u8(value) & 1),
    (guest, value, number) => {
      guest.memory.setU8(value, Number(number === 1));
      return number === 0 || number === 1;
    },
  ),
};

export const int8Type: NumberType = integer("s4Int8V", 1, true, "Char");

export const numberTypes: readonly NumberType[] = [
  integer("Si", 8, true, "Integer"),
  integer("Su", 8, false, "UnsignedInteger"),
  int8Type,
  integer("s5Int16V", 2, true, "Short"),
  integer("s5Int32V", 4, true, "Int"),
  integer("s5Int64V", 8, true, "LongLong"),
  integer("s5UInt8V", 1, false, "UnsignedChar"),
  integer("s6UInt16V", 2, false, "UnsignedShort"),
  integer("s6UInt32V", 4, false, "UnsignedInt"),
  integer("s6UInt64V", 8, false, "UnsignedLongLong"),
  floating("Sf", float, "Float"),
  floating("Sd", double, "Double"),
  floating("12CoreGraphics7CGFloatV", double, "Double"),
  boolType,
];
