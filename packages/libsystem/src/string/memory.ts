import {
  type Address,
  type Exports,
  type Guest,
  type GuestMemory,
  hostFunction,
  int,
  int64,
  none,
  PAGE_SIZE,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { Errno } from "../errno.ts";
import { named } from "../symbols.ts";
import { asBuffer } from "../text.ts";

/** Most comparisons end within this many bytes, and then need no view of memory. */
const SHORT = 24;

/** Like `memcmp`, or `strncmp` with `stopAtNull`. Touches no page beyond the one that decides. */
export function compare(
  memory: GuestMemory,
  a: Address,
  b: Address,
  limit: number,
  stopAtNull: boolean,
): number {
  let offset = 0;
  for (const end = Math.min(limit, SHORT); offset < end; offset++) {
    const byte = memory.u8(a + offset);
    const difference = byte - memory.u8(b + offset);
    if (difference !== 0 || (stopAtNull && byte === 0)) return difference;
  }
  while (offset < limit) {
    const inPage = PAGE_SIZE - Math.max((a + offset) & (PAGE_SIZE - 1), (b + offset) & (PAGE_SIZE - 1));
    const length = Math.min(limit - offset, inPage);
    const left = memory.bytes(a + offset, length);
    const right = memory.bytes(b + offset, length);
    for (let index = 0; index < length; index++)
      if (left[index] !== right[index] || (stopAtNull && left[index] === 0))
        return left[index] - right[index];
    offset += length;
  }
  return 0;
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

function patternFill(size: number): Exports[string] {
  return hostFunction([ptr, ptr, sizeT], none, ({ memory }, to, pattern, length) => {
    if (length !== 0) asBuffer(memory.writable(to, length)).fill(memory.bytes(pattern, size).slice());
  });
}

const highestBit = (value: bigint): number =>
  value === 0n ? 0 : BigInt.asUintN(64, value).toString(2).length;

/** The functions of `<string.h>` and `<strings.h>` that work on memory and on bits. */
export const memoryHeader: Exports = {
  // Darwin's `memcpy` is its `memmove`, and programs rely on that by accident.
  ...named("memcpy memmove _platform_memmove", hostFunction([ptr, ptr, sizeT], ptr, move)),
  bcopy: hostFunction([ptr, ptr, sizeT], ptr, (guest, from, to, length) => move(guest, to, from, length)),
  memccpy: hostFunction([ptr, ptr, int, sizeT], ptr, copyUntil),
  ...named("memset _platform_memset", hostFunction([ptr, int, sizeT], ptr, set)),
  ...named(
    "bzero __bzero _platform_bzero",
    hostFunction([ptr, sizeT], ptr, (guest, to, length) => set(guest, to, 0, length)),
  ),
  memset_s: hostFunction([ptr, sizeT, int, sizeT], int, (guest, to, room, byte, length) => {
    if (to === 0) return Errno.EINVAL;
    if (room >= 2 ** 63) return Errno.E2BIG;
    set(guest, to, byte, Math.min(room, length));
    if (length >= 2 ** 63) return Errno.E2BIG;
    return length > room ? Errno.EOVERFLOW : 0;
  }),
  memset_pattern4: patternFill(4),
  memset_pattern8: patternFill(8),
  memset_pattern16: patternFill(16),

  ...named(
    "memcmp bcmp _platform_memcmp",
    hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, length) => compare(memory, a, b, length, false)),
  ),
  timingsafe_bcmp: hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, length) =>
    Number(compare(memory, a, b, length, false) !== 0),
  ),
  memchr: hostFunction([ptr, int, sizeT], ptr, ({ memory }, start, byte, length) => {
    const found = length === 0 ? -1 : memory.indexOf(start, byte & 0xff, length);
    return found < 0 ? 0 : start + found;
  }),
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
