import {
  type Address,
  type Exports,
  type Guest,
  type GuestMemory,
  hostFunction,
  int,
  named,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { allocate } from "../stdlib/malloc.ts";
import { asBuffer, staticBuffer } from "../text.ts";
import { move, set } from "./memory.ts";

export function lengthOf(memory: GuestMemory, text: Address): number {
  return memory.indexOf(text, 0);
}

export function lengthWithin(memory: GuestMemory, text: Address, limit: number): number {
  const length = limit === 0 ? 0 : memory.indexOf(text, 0, limit);
  return length < 0 ? limit : length;
}

/** Copies `length` bytes and adds a terminator. Gives the terminator's address. */
function copyTerminated(guest: Guest, to: Address, from: Address, length: number): Address {
  guest.memory.setU8(move(guest, to, from, length) + length, 0);
  return to + length;
}

/** `stpcpy`. */
export function copyText(guest: Guest, to: Address, from: Address): Address {
  return copyTerminated(guest, to, from, lengthOf(guest.memory, from));
}

/** `stpncpy`. */
export function copyPadded(guest: Guest, to: Address, from: Address, size: number): Address {
  const length = lengthWithin(guest.memory, from, size);
  return set(guest, move(guest, to, from, length) + length, 0, size - length);
}

/** `strncat`. */
export function append(guest: Guest, to: Address, from: Address, limit: number): Address {
  copyTerminated(guest, to + lengthOf(guest.memory, to), from, lengthWithin(guest.memory, from, limit));
  return to;
}

/** `strlcpy`. */
export function copyBounded(guest: Guest, to: Address, from: Address, size: number): number {
  const length = lengthOf(guest.memory, from);
  if (size > 0) copyTerminated(guest, to, from, Math.min(length, size - 1));
  return length;
}

/** `strlcat`. */
export function appendBounded(guest: Guest, to: Address, from: Address, size: number): number {
  const used = lengthWithin(guest.memory, to, size);
  return used + copyBounded(guest, to + used, from, size - used);
}

function duplicate(guest: Guest, text: Address, length: number): Address {
  const copy = allocate(guest, length + 1);
  if (copy !== 0) copyTerminated(guest, copy, text, length);
  return copy;
}

const lowerCase = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte);

function compareFolded(memory: GuestMemory, a: Address, b: Address, limit: number): number {
  for (let offset = 0; offset < limit; offset++) {
    const byte = lowerCase(memory.u8(a + offset));
    const difference = byte - lowerCase(memory.u8(b + offset));
    if (difference !== 0 || byte === 0) return difference;
  }
  return 0;
}

/** Looks through a window that doubles, so a loop over the matches in a long text is linear. */
function findText(
  memory: GuestMemory,
  text: Address,
  needle: Address,
  limit: number,
  folds = false,
): Address {
  const read = (start: Address, most?: number): Uint8Array =>
    folds ? memory.cStringBytes(start, most).map(lowerCase) : memory.cStringBytes(start, most);
  const wanted = read(needle);
  for (let window = 256; ; window *= 2) {
    const bytes = read(text, Math.min(window, limit));
    const found = asBuffer(bytes).indexOf(wanted);
    if (found >= 0) return text + found;
    if (bytes.length < window) return 0;
  }
}

/** The first place whose byte is, or is not, in the set; or else the terminator. */
function skip(memory: GuestMemory, text: Address, members: Address, whileInSet: boolean): Address {
  const bytes = memory.cStringBytes(members);
  for (let at = text; ; at++) {
    const byte = memory.u8(at);
    if (byte === 0 || bytes.includes(byte) !== whileInSet) return at;
  }
}

/** `strsep`. */
function separate(memory: GuestMemory, start: Address, delimiters: Address, restAt: Address): Address {
  const end = skip(memory, start, delimiters, false);
  const isLast = memory.u8(end) === 0;
  if (!isLast) memory.setU8(end, 0);
  memory.setPointer(restAt, isLast ? 0 : end + 1);
  return start;
}

function nextToken({ memory }: Guest, text: Address, delimiters: Address, restAt: Address): Address {
  const from = text || memory.pointer(restAt);
  if (from === 0) return 0;
  const start = separate(memory, skip(memory, from, delimiters, true), delimiters, restAt);
  return memory.u8(start) === 0 ? 0 : start;
}

const tokenPosition = staticBuffer(8);

/** The functions of `<string.h>` and `<strings.h>` that work on C strings. */
export const stringHeader: Exports = {
  strnlen: hostFunction([ptr, sizeT], sizeT, ({ memory }, text, limit) => lengthWithin(memory, text, limit)),

  stpcpy: hostFunction([ptr, ptr], ptr, copyText),
  strncpy: hostFunction(
    [ptr, ptr, sizeT],
    ptr,
    (guest, to, from, size) => copyPadded(guest, to, from, size) && to,
  ),
  stpncpy: hostFunction([ptr, ptr, sizeT], ptr, copyPadded),
  strcat: hostFunction([ptr, ptr], ptr, (guest, to, from) => append(guest, to, from, Infinity)),
  strncat: hostFunction([ptr, ptr, sizeT], ptr, append),
  ...named("strlcpy strxfrm strxfrm_l", hostFunction([ptr, ptr, sizeT], sizeT, copyBounded)),
  strlcat: hostFunction([ptr, ptr, sizeT], sizeT, appendBounded),
  strdup: hostFunction([ptr], ptr, (guest, text) => duplicate(guest, text, lengthOf(guest.memory, text))),
  strndup: hostFunction([ptr, sizeT], ptr, (guest, text, limit) =>
    duplicate(guest, text, lengthWithin(guest.memory, text, limit)),
  ),

  ...named(
    "strcasecmp strcasecmp_l",
    hostFunction([ptr, ptr], int, ({ memory }, a, b) => compareFolded(memory, a, b, Infinity)),
  ),
  ...named(
    "strncasecmp strncasecmp_l",
    hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, limit) => compareFolded(memory, a, b, limit)),
  ),

  strchrnul: hostFunction([ptr, int], ptr, ({ memory }, text, byte) => {
    let at = text;
    while (memory.u8(at) !== 0 && memory.u8(at) !== (byte & 0xff)) at++;
    return at;
  }),
  ...named(
    "strrchr rindex",
    hostFunction([ptr, int], ptr, ({ memory }, text, byte) => {
      const found = memory.bytes(text, lengthOf(memory, text) + 1).lastIndexOf(byte & 0xff);
      return found < 0 ? 0 : text + found;
    }),
  ),
  strstr: hostFunction([ptr, ptr], ptr, ({ memory }, text, needle) =>
    findText(memory, text, needle, Infinity),
  ),
  strnstr: hostFunction([ptr, ptr, sizeT], ptr, ({ memory }, text, needle, limit) =>
    findText(memory, text, needle, limit),
  ),
  ...named(
    "strcasestr strcasestr_l",
    hostFunction([ptr, ptr], ptr, ({ memory }, text, needle) =>
      findText(memory, text, needle, Infinity, true),
    ),
  ),
  strspn: hostFunction(
    [ptr, ptr],
    sizeT,
    ({ memory }, text, members) => skip(memory, text, members, true) - text,
  ),
  strcspn: hostFunction(
    [ptr, ptr],
    sizeT,
    ({ memory }, text, members) => skip(memory, text, members, false) - text,
  ),
  strpbrk: hostFunction([ptr, ptr], ptr, ({ memory }, text, members) => {
    const at = skip(memory, text, members, false);
    return memory.u8(at) === 0 ? 0 : at;
  }),

  strsep: hostFunction([ptr, ptr], ptr, ({ memory }, restAt, delimiters) => {
    const start = memory.pointer(restAt);
    return start && separate(memory, start, delimiters, restAt);
  }),
  strtok_r: hostFunction([ptr, ptr, ptr], ptr, nextToken),
  strtok: hostFunction([ptr, ptr], ptr, (guest, text, delimiters) =>
    nextToken(guest, text, delimiters, tokenPosition(guest)),
  ),
};
