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
import { changeCase } from "../locale/ctype.ts";
import { localized } from "../locale/locale.ts";
import { allocate } from "../stdlib/malloc.ts";
import { checkTextSize } from "../text.ts";
import { move, set } from "./memory.ts";

const WIDE = 4;

/** The index of the first character that passes the test, or `limit`. */
function findIndex(
  memory: GuestMemory,
  text: Address,
  limit: number,
  test: (character: number) => boolean,
): number {
  let index = 0;
  while (index < limit && !test(memory.i32(text + WIDE * index))) index++;
  return index;
}

function lengthOf(memory: GuestMemory, text: Address, limit = Infinity): number {
  return findIndex(memory, text, limit, (character) => character === 0);
}

export function readWide(memory: GuestMemory, text: Address, limit = Infinity): number[] {
  const length = lengthOf(memory, text, limit);
  checkTextSize(WIDE * length);
  return Array.from({ length }, (_none, index) => memory.i32(text + WIDE * index));
}

/** Stores the characters and a terminator. */
export function writeWide(memory: GuestMemory, text: Address, characters: readonly number[]): void {
  for (const [index, character] of [...characters, 0].entries())
    memory.setU32(text + WIDE * index, character);
}

function compare(
  memory: GuestMemory,
  a: Address,
  b: Address,
  limit: number,
  stopAtNull: boolean,
  fold = (character: number): number => character,
): number {
  for (let index = 0; index < limit; index++) {
    const left = fold(memory.i32(a + WIDE * index));
    const right = fold(memory.i32(b + WIDE * index));
    if (left !== right) return Math.sign(left - right);
    if (stopAtNull && left === 0) break;
  }
  return 0;
}

/** Copies at most `limit` characters and adds a terminator, whose address it gives. */
function copy(guest: Guest, to: Address, from: Address, limit = Infinity): Address {
  const size = WIDE * lengthOf(guest.memory, from, limit);
  return set(guest, move(guest, to, from, size) + size, 0, WIDE);
}

function copyPadded(guest: Guest, to: Address, from: Address, count: number): Address {
  const size = WIDE * lengthOf(guest.memory, from, count);
  return set(guest, move(guest, to, from, size) + size, 0, WIDE * count - size);
}

function copyBounded(guest: Guest, to: Address, from: Address, count: number): number {
  if (count > 0) copy(guest, to, from, count - 1);
  return lengthOf(guest.memory, from);
}

function append(guest: Guest, to: Address, from: Address, limit = Infinity): Address {
  return copy(guest, to + WIDE * lengthOf(guest.memory, to), from, limit) && to;
}

function span(memory: GuestMemory, text: Address, members: Address, whileInSet: boolean): number {
  const list = readWide(memory, members);
  return findIndex(
    memory,
    text,
    Infinity,
    (character) => character === 0 || list.includes(character) !== whileInSet,
  );
}

/** The string functions of `<wchar.h>`. */
export const wideStringHeader = (): Exports => ({
  wcslen: hostFunction([ptr], sizeT, ({ memory }, text) => lengthOf(memory, text)),
  wcsnlen: hostFunction([ptr, sizeT], sizeT, ({ memory }, text, limit) => lengthOf(memory, text, limit)),

  wcscpy: hostFunction([ptr, ptr], ptr, (guest, to, from) => copy(guest, to, from) && to),
  wcpcpy: hostFunction([ptr, ptr], ptr, (guest, to, from) => copy(guest, to, from)),
  wcsncpy: hostFunction(
    [ptr, ptr, sizeT],
    ptr,
    (guest, to, from, count) => copyPadded(guest, to, from, count) && to,
  ),
  wcpncpy: hostFunction([ptr, ptr, sizeT], ptr, copyPadded),
  wcscat: hostFunction([ptr, ptr], ptr, (guest, to, from) => append(guest, to, from)),
  wcsncat: hostFunction([ptr, ptr, sizeT], ptr, append),
  ...named("wcslcpy wcsxfrm wcsxfrm_l", hostFunction([ptr, ptr, sizeT], sizeT, copyBounded)),
  wcslcat: hostFunction([ptr, ptr, sizeT], sizeT, (guest, to, from, count) => {
    const used = lengthOf(guest.memory, to, count);
    return used + copyBounded(guest, to + WIDE * used, from, count - used);
  }),
  wcsdup: hostFunction([ptr], ptr, (guest, text) => {
    const duplicate = allocate(guest, WIDE * (lengthOf(guest.memory, text) + 1));
    return duplicate && copy(guest, duplicate, text) && duplicate;
  }),

  ...named(
    "wcscmp wcscoll wcscoll_l",
    hostFunction([ptr, ptr], int, ({ memory }, a, b) => compare(memory, a, b, Infinity, true)),
  ),
  wcsncmp: hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, limit) =>
    compare(memory, a, b, limit, true),
  ),
  ...localized("wcscasecmp", [ptr, ptr], int, ({ memory }, locale, a, b) =>
    compare(memory, a, b, Infinity, true, (character) => changeCase(locale, character, "lower")),
  ),
  ...localized("wcsncasecmp", [ptr, ptr, sizeT], int, ({ memory }, locale, a, b, limit) =>
    compare(memory, a, b, limit, true, (character) => changeCase(locale, character, "lower")),
  ),

  wcschr: hostFunction([ptr, int], ptr, ({ memory }, text, wanted) => {
    const at =
      text + WIDE * findIndex(memory, text, Infinity, (character) => character === wanted || character === 0);
    return memory.i32(at) === wanted ? at : 0;
  }),
  wcsrchr: hostFunction([ptr, int], ptr, ({ memory }, text, wanted) => {
    for (let at = text + WIDE * lengthOf(memory, text); at >= text; at -= WIDE)
      if (memory.i32(at) === wanted) return at;
    return 0;
  }),
  wcsstr: hostFunction([ptr, ptr], ptr, ({ memory }, text, needle) => {
    const length = lengthOf(memory, needle);
    for (let at = text; ; at += WIDE) {
      if (compare(memory, at, needle, length, true) === 0) return at;
      if (memory.i32(at) === 0) return 0;
    }
  }),
  wcsspn: hostFunction([ptr, ptr], sizeT, ({ memory }, text, members) => span(memory, text, members, true)),
  wcscspn: hostFunction([ptr, ptr], sizeT, ({ memory }, text, members) => span(memory, text, members, false)),
  wcspbrk: hostFunction([ptr, ptr], ptr, ({ memory }, text, members) => {
    const at = text + WIDE * span(memory, text, members, false);
    return memory.i32(at) === 0 ? 0 : at;
  }),
  wcstok: hostFunction([ptr, ptr, ptr], ptr, ({ memory }, text, delimiters, restAt) => {
    const from = text || memory.pointer(restAt);
    if (from === 0) return 0;
    const start = from + WIDE * span(memory, from, delimiters, true);
    const end = start + WIDE * span(memory, start, delimiters, false);
    const isLast = memory.i32(end) === 0;
    memory.setPointer(restAt, isLast ? 0 : end + WIDE);
    if (!isLast) memory.setU32(end, 0);
    return start === end ? 0 : start;
  }),

  ...named(
    "wmemcpy wmemmove",
    hostFunction([ptr, ptr, sizeT], ptr, (guest, to, from, count) => move(guest, to, from, WIDE * count)),
  ),
  wmemset: hostFunction([ptr, int, sizeT], ptr, ({ memory }, to, character, count) => {
    for (let index = 0; index < count; index++) memory.setU32(to + WIDE * index, character);
    return to;
  }),
  wmemcmp: hostFunction([ptr, ptr, sizeT], int, ({ memory }, a, b, count) =>
    compare(memory, a, b, count, false),
  ),
  wmemchr: hostFunction([ptr, int, sizeT], ptr, ({ memory }, text, wanted, count) => {
    const index = findIndex(memory, text, count, (character) => character === wanted);
    return index < count ? text + WIDE * index : 0;
  }),
});
