import { Buffer } from "node:buffer";
import {
  type Address,
  type Exports,
  type Guest,
  type GuestMemory,
  hostFunction,
  int,
  int64,
  named,
  none,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { Errno } from "../errno.ts";
import { asBuffer } from "../text.ts";

export function compare(memory: GuestMemory, a: Address, b: Address, length: number): number {
  return Buffer.compare(memory.bytes(a, length), memory.bytes(b, length));
}

export function move({ memory }: Guest, to: Address, from: Address, length: number): Address {
  if (length !== 0) memory.copy(to, from, length);
  return to;
}

export function set({ memory }: Guest, to: Address, byte: number, length: number): Address {
  if (length !== 0) memory.fill(to, byte & 0xff, length);
  return to;
}

export function copyUntil(guest: Guest, to: Address, from: Address, byte: number, limit: number): Address {
  const found = guest.memory.indexOf(from, byte & 0xff, limit);
  move(guest, to, from, found < 0 ? limit : found + 1);
  return found < 0 ? 0 : to + found + 1;
}

const highestBit = (value: bigint): number =>
  value === 0n ? 0 : BigInt.asUintN(64, value).toString(2).length;

/** The functions of `<string.h>` and `<strings.h>` that work on memory and on bits. */
export const memoryHeader: Exports = {
  bcopy: hostFunction([ptr, ptr, sizeT], ptr, (guest, from, to, length) => move(guest, to, from, length)),
  memccpy: hostFunction([ptr, ptr, int, sizeT], ptr, copyUntil),
  memset_s: hostFunction([ptr, sizeT, int, sizeT], int, (guest, to, room, byte, length) => {
    if (to === 0) return Errno.EINVAL;
    if (room >= 2 ** 63) return Errno.E2BIG;
    set(guest, to, byte, Math.min(room, length));
    if (length >= 2 ** 63) return Errno.E2BIG;
    return length > room ? Errno.EOVERFLOW : 0;
  }),

  timingsafe_bcmp: hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, length) =>
    Number(compare(memory, a, b, length) !== 0),
  ),
  memmem: hostFunction([ptr, sizeT, ptr, sizeT], ptr, ({ memory }, start, length, needle, needleLength) => {
    if (needleLength === 0 || length < needleLength) return 0;
    const found = asBuffer(memory.bytes(start, length)).indexOf(memory.bytes(needle, needleLength));
    return found < 0 ? 0 : start + found;
  }),
  swab: hostFunction([ptr, ptr, int64], none, (guest, from, to, count) => {
    const length = Number(count & ~1n);
    if (length > 0) asBuffer(guest.memory.writable(move(guest, to, from, length), length)).swap16();
  }),

  ffs: hostFunction([int], int, (_guest, value) => 32 - Math.clz32(value & -value)),
  fls: hostFunction([int], int, (_guest, value) => 32 - Math.clz32(value)),
  ...named(
    "ffsl ffsll",
    hostFunction([int64], int, (_guest, value) => highestBit(value & -value)),
  ),
  ...named(
    "flsl flsll",
    hostFunction([int64], int, (_guest, value) => highestBit(value)),
  ),
};
