// A `String` is two words, and compiled code reads them inline. Up to 15 bytes of UTF-8 lie in the words themselves.
// For more, the second word points 32 bytes before them, at a literal or into a native object.
import {
  type Address,
  type Guest,
  type GuestTask,
  type StructType,
  sizeT,
  struct,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { limited } from "../abi/convention.ts";
import { type SystemType, systemType } from "../metadata/system-types.ts";
import { allocateObject } from "../objects/allocation.ts";
import { isUnique, release } from "../objects/references.ts";

export interface StringBits {
  countAndFlags: bigint;
  object: bigint;
}

export const string: StructType<StringBits> = struct("String", { countAndFlags: uint64, object: uint64 });
export const NIL_STRING: StringBits = { countAndFlags: 0n, object: 0n };

const SMALL_CAPACITY = 15;
/** In the top byte of `object`. */
const Form = { immortal: 0x80, smallAscii: 0x40, small: 0x20 } as const;
/** ASCII is in normal form C too. */
const ASCII = 0xc000n << 48n;
const NATIVELY_STORED = 1n << 61n;
const TAIL_ALLOCATED = 1n << 60n;
const Storage = { capacity: 16, countAndFlags: 24, bytes: 32 } as const;

const storageClass: SystemType = { mangled: "s15__StringStorageC" };

const formOf = ({ object }: StringBits): number => Number(object >> 56n);
const addressOf = ({ object }: StringBits): Address => Number(BigInt.asUintN(56, object));
export const isAscii = (bytes: Uint8Array): boolean => bytes.every((byte) => byte < 0x80);

/** Its native object, or 0. */
export function storageOf(bits: StringBits): Address {
  return formOf(bits) & Form.immortal ? 0 : addressOf(bits);
}

/** It may be a view of the guest's memory. */
export function utf8Of({ memory }: Guest, bits: StringBits): Uint8Array {
  const { countAndFlags, object } = bits;
  if (formOf(bits) & Form.small)
    return new Uint8Array(BigUint64Array.of(countAndFlags, object).buffer, 0, formOf(bits) & 0xf);
  if (!(countAndFlags & TAIL_ALLOCATED)) unmodelled("a Swift string that is not stored as UTF-8 of its own");
  return memory.bytes(addressOf(bits) + Storage.bytes, Number(BigInt.asUintN(48, countAndFlags)));
}

/** Refuses a string that the host would have to build from pieces that the guest may repeat at no cost. */
export function limitLength(length: number): number {
  return limited(length, 2 ** 28, "characters in a Swift string that is built from pieces");
}

export function decode(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

export function textOf(guest: Guest, bits: StringBits): string {
  return decode(utf8Of(guest, bits));
}

export function textAt(guest: Guest, value: Address): string {
  return textOf(guest, guest.memory.load(string, value));
}

export function releaseString(guest: Guest, bits: StringBits): GuestTask {
  return release(guest, storageOf(bits));
}

/** Reads a string that the caller owns, and releases it. */
export function* takeText(guest: Guest, bits: StringBits): GuestTask<string> {
  const text = textOf(guest, bits);
  yield* releaseString(guest, bits);
  return text;
}

function smallString(bytes: Uint8Array): StringBits {
  const words = new BigUint64Array(2);
  const raw = new Uint8Array(words.buffer);
  raw.set(bytes);
  raw[SMALL_CAPACITY] = Form.immortal | Form.small | (isAscii(bytes) ? Form.smallAscii : 0) | bytes.length;
  return { countAndFlags: words[0], object: words[1] };
}

/** Writes bytes after the first `count` of a storage object, which are ASCII if `wasAscii`. */
function extend(
  { memory }: Guest,
  storage: Address,
  count: number,
  wasAscii: boolean,
  bytes: Uint8Array,
): StringBits {
  memory.write(storage + Storage.bytes + count, bytes);
  memory.setU8(storage + Storage.bytes + count + bytes.length, 0);
  const flags = NATIVELY_STORED | TAIL_ALLOCATED | (wasAscii && isAscii(bytes) ? ASCII : 0n);
  const countAndFlags = flags | BigInt(count + bytes.length);
  memory.setU64(storage + Storage.countAndFlags, countAndFlags);
  return { countAndFlags, object: BigInt(storage) };
}

/** The caller owns it. */
export function makeString(guest: Guest, contents: string | Uint8Array, capacity = 0): StringBits {
  const bytes = typeof contents === "string" ? Buffer.from(contents) : contents;
  // The stored capacity counts the terminator.
  const room = Math.max(bytes.length, capacity) + 1;
  if (room <= SMALL_CAPACITY + 1) return smallString(bytes);
  const storage = allocateObject(guest, systemType(guest, storageClass), Storage.bytes + room);
  guest.memory.store(sizeT, storage + Storage.capacity, room);
  return extend(guest, storage, 0, true, bytes);
}

export function literalString(guest: Guest, address: Address, count: number, ascii: boolean): StringBits {
  if (count <= SMALL_CAPACITY) return smallString(guest.memory.bytes(address, count));
  return {
    countAndFlags: (ascii ? ASCII : 0n) | TAIL_ALLOCATED | BigInt(count),
    object: (BigInt(Form.immortal) << 56n) | BigInt(address - Storage.bytes),
  };
}

/** Adds to the string at `value`, which then has room for `capacity` bytes or more. */
export function* append(guest: Guest, value: Address, bytes: Uint8Array, capacity = 0): GuestTask {
  const { memory } = guest;
  const old = memory.load(string, value);
  const storage = storageOf(old);
  const held = utf8Of(guest, old);
  const room = isUnique(guest, storage) ? memory.load(sizeT, storage + Storage.capacity) - 1 : 0;
  if (room > 0 && room >= Math.max(capacity, held.length + bytes.length))
    return memory.store(
      string,
      value,
      extend(guest, storage, held.length, (old.countAndFlags & ASCII) === ASCII, bytes),
    );
  memory.store(string, value, makeString(guest, Buffer.concat([held, bytes]), Math.max(capacity, 2 * room)));
  yield* releaseString(guest, old);
}
