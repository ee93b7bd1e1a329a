import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  int,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { type FormatCall, formatFamily } from "../format/family.ts";
import { formatBytes } from "../format/printf.ts";
import { allocate } from "../stdlib/malloc.ts";
import { checkRoom } from "../string/checked.ts";
import { type ByteString, toBytes, writeText } from "../text.ts";
import { descriptorDevice } from "./device.ts";
import { print, standardStream } from "./streams.ts";

function printWith<R>(
  guest: Guest,
  { locale, format, args }: FormatCall,
  send: (text: ByteString) => R,
): R | -1 {
  const text = formatBytes(guest, locale, format, args);
  return text === undefined ? -1 : send(text);
}

function toStream(guest: Guest, call: FormatCall, file: Address): number | GuestTask<number> {
  return printWith(guest, call, (text) => print(guest, file, text));
}

function toBuffer(guest: Guest, call: FormatCall, buffer: Address, size: number): number {
  return printWith(guest, call, (text) => writeText(guest.memory, buffer, text, size));
}

/** The `printf` family. */
export const stdioPrinting: Exports = {
  ...formatFamily("printf", [], (guest, call) => toStream(guest, call, standardStream(guest, "output"))),
  ...formatFamily("fprintf", [ptr], toStream),
  ...formatFamily("dprintf", [int], (guest, call, descriptor) =>
    printWith(guest, call, (text) =>
      text === "" ? 0 : descriptorDevice(guest, descriptor).write(toBytes(text)),
    ),
  ),
  ...formatFamily("sprintf", [ptr], (guest, call, buffer) => toBuffer(guest, call, buffer, Infinity)),
  ...formatFamily("snprintf", [ptr, sizeT], toBuffer),
  ...formatFamily("asprintf", [ptr], (guest, call, result) => {
    let buffer = 0;
    const length = printWith(guest, call, (text) => {
      buffer = allocate(guest, text.length + 1);
      return buffer === 0 ? -1 : writeText(guest.memory, buffer, text);
    });
    guest.memory.setPointer(result, buffer);
    return length;
  }),
  ...formatFamily("__sprintf_chk", [ptr, int, sizeT], (guest, call, buffer, _flag, room) => {
    const length = toBuffer(guest, call, buffer, room);
    checkRoom(length + 1, room);
    return length;
  }),
  ...formatFamily("__snprintf_chk", [ptr, sizeT, int, sizeT], (guest, call, buffer, size, _flag, room) => {
    checkRoom(size, room);
    return toBuffer(guest, call, buffer, size);
  }),
};
