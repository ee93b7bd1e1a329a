import {
  type Address,
  type CType,
  type Exports,
  type Guest,
  type HostFunction,
  hostFunction,
  int,
  ProcessEnd,
  ptr,
  Signal,
  sizeT,
} from "@premain/phase/guest";
import { copyUntil } from "./memory.ts";
import {
  append,
  appendBounded,
  copyBounded,
  copyPadded,
  copyText,
  lengthOf,
  lengthWithin,
} from "./string.ts";

/** `room` is the size of the destination as the compiler saw it. Darwin traps when it is too small. */
export function checkRoom(needed: number, room: number): void {
  if (needed > room)
    throw new ProcessEnd({ outcome: "aborted", signal: Signal.SIGTRAP, message: "detected buffer overflow" });
}

/** For a function whose third argument is the most that it writes. */
export function checked(
  second: CType<number>,
  body: (guest: Guest, to: Address, second: number, size: number) => number,
): HostFunction {
  return hostFunction([ptr, second, sizeT, sizeT], ptr, (guest, to, argument, size, room) => {
    checkRoom(size, room);
    return body(guest, to, argument, size);
  });
}

function copyChecked(guest: Guest, to: Address, from: Address, room: number): Address {
  checkRoom(lengthOf(guest.memory, from) + 1, room);
  return copyText(guest, to, from);
}

function appendChecked(guest: Guest, to: Address, from: Address, limit: number, room: number): Address {
  checkRoom(lengthOf(guest.memory, to) + lengthWithin(guest.memory, from, limit) + 1, room);
  return append(guest, to, from, limit);
}

/** `<secure/_string.h>`, which `_FORTIFY_SOURCE` calls. */
export const checkedHeader: Exports = {
  __memccpy_chk: hostFunction([ptr, ptr, int, sizeT, sizeT], ptr, (guest, to, from, byte, size, room) => {
    checkRoom(size, room);
    return copyUntil(guest, to, from, byte, size);
  }),
  __strcpy_chk: hostFunction(
    [ptr, ptr, sizeT],
    ptr,
    (guest, to, from, room) => copyChecked(guest, to, from, room) && to,
  ),
  __stpcpy_chk: hostFunction([ptr, ptr, sizeT], ptr, copyChecked),
  __strncpy_chk: checked(ptr, (guest, to, from, size) => copyPadded(guest, to, from, size) && to),
  __stpncpy_chk: checked(ptr, copyPadded),
  __strlcpy_chk: checked(ptr, copyBounded),
  __strlcat_chk: checked(ptr, appendBounded),
  __strcat_chk: hostFunction([ptr, ptr, sizeT], ptr, (guest, to, from, room) =>
    appendChecked(guest, to, from, Infinity, room),
  ),
  __strncat_chk: hostFunction([ptr, ptr, sizeT, sizeT], ptr, appendChecked),
};
