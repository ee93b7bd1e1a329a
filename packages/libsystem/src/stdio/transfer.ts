import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  int,
  long,
  named,
  none,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { reallocate } from "../stdlib/malloc.ts";
import { describeErrno } from "../string/errors.ts";
import { readText, staticBuffer } from "../text.ts";
import { EOF, type Stream } from "./stream.ts";
import { acquire, print, printLabelled, standardStream, streams } from "./streams.ts";

const NEWLINE = 10;

function* readByte(guest: Guest, file: Address): GuestTask<number> {
  return yield* (yield* acquire(guest, file)).readByte();
}

/** Programs call this for every byte, so the usual case makes no task. */
function getCharacter(guest: Guest, file: Address): number | GuestTask<number> {
  const all = streams(guest);
  const stream = all.at(file);
  return stream.unread > 0 && !all.isHeldElsewhere(file) ? stream.takeByte() : readByte(guest, file);
}

function* writeByte(guest: Guest, file: Address, byte: number): GuestTask<number> {
  return (yield* print(guest, file, String.fromCharCode(byte))) < 0 ? EOF : byte;
}

function putCharacter(guest: Guest, character: number, file: Address): number | GuestTask<number> {
  const all = streams(guest);
  const byte = character & 0xff;
  return !all.isHeldElsewhere(file) && all.at(file).tryPut(byte) ? byte : writeByte(guest, file, byte);
}

/** Reads up to `limit` bytes, and none past a delimiter. `place` gives the buffer, with room for that many. */
function* readInto(
  guest: Guest,
  stream: Stream,
  limit: number,
  place: (size: number) => Address,
  delimiter?: number,
): GuestTask<number> {
  let count = 0;
  stream.orientation ||= -1;
  while (count < limit && (yield* stream.fill())) {
    const bytes = stream.take(limit - count, delimiter);
    const buffer = place(count + bytes.length);
    if (buffer === -1) return -1;
    guest.memory.write(buffer + count, bytes);
    count += bytes.length;
    if (bytes.at(-1) === delimiter) break;
  }
  return count;
}

function* getLine(guest: Guest, buffer: Address, size: number, file: Address): GuestTask<Address> {
  if (size <= 0) return 0;
  const count = yield* readInto(guest, yield* acquire(guest, file), size - 1, () => buffer, NEWLINE);
  if (count === 0 && size > 1) return 0;
  guest.memory.setU8(buffer + count, 0);
  return buffer;
}

function* getDelimited(
  guest: Guest,
  bufferAt: Address,
  sizeAt: Address,
  delimiter: number,
  file: Address,
): GuestTask<number> {
  if (bufferAt === 0 || sizeAt === 0) return fail(guest, "EINVAL");
  const { memory } = guest;
  const place = (length: number): Address => {
    const buffer = memory.pointer(bufferAt);
    if (buffer !== 0 && memory.load(sizeT, sizeAt) > length) return buffer;
    const size = 2 ** Math.ceil(Math.log2(length + 1));
    const larger = reallocate(guest, buffer, size);
    if (larger === 0) return -1;
    memory.setPointer(bufferAt, larger);
    memory.store(sizeT, sizeAt, size);
    return larger;
  };
  const count = yield* readInto(guest, yield* acquire(guest, file), Infinity, place, delimiter & 0xff);
  if (count < 0 || place(count) === -1) return -1;
  memory.setU8(place(count) + count, 0);
  return count || -1;
}

/** For each `FILE`, the pointer and the size of the buffer that `fgetln` lends. */
const lineBuffers = guestState(() => new Map<Address, Address>());
const wordBuffer = staticBuffer(4);

function* read(guest: Guest, buffer: Address, size: number, count: number, file: Address): GuestTask<number> {
  if (size * count === 0) return 0;
  return Math.floor((yield* readInto(guest, yield* acquire(guest, file), size * count, () => buffer)) / size);
}

function* write(
  guest: Guest,
  buffer: Address,
  size: number,
  count: number,
  file: Address,
): GuestTask<number> {
  if (size * count === 0) return 0;
  const stream = yield* acquire(guest, file);
  stream.orientation ||= -1;
  return Math.floor((yield* stream.write(guest.memory.bytes(buffer, size * count))) / size);
}

/** The parts of `<stdio.h>` that move bytes and lines. */
export const stdioTransfers: Exports = {
  ...named("fgetc getc getc_unlocked", hostFunction([ptr], int, getCharacter)),
  ...named(
    "getchar getchar_unlocked",
    hostFunction([], int, (guest) => getCharacter(guest, standardStream(guest, "input"))),
  ),
  __srget: hostFunction([ptr], int, (guest, file) => {
    streams(guest).at(file).resetSpace();
    return getCharacter(guest, file);
  }),
  ungetc: hostFunction([int, ptr], int, (guest, character, file) =>
    character !== EOF && streams(guest).at(file).unget(character) ? character & 0xff : EOF,
  ),

  ...named("fputc putc putc_unlocked", hostFunction([int, ptr], int, putCharacter)),
  ...named(
    "putchar putchar_unlocked",
    hostFunction([int], int, (guest, character) =>
      putCharacter(guest, character, standardStream(guest, "output")),
    ),
  ),
  __swbuf: hostFunction([int, ptr], int, (guest, character, file) => {
    streams(guest).at(file).resetSpace();
    return putCharacter(guest, character, file);
  }),

  fputs: hostFunction([ptr, ptr], int, (guest, text, file) =>
    print(guest, file, text === 0 ? "(null)" : readText(guest.memory, text)),
  ),
  puts: hostFunction([ptr], int, function* (guest, text) {
    const line = `${text === 0 ? "(null)" : readText(guest.memory, text)}\n`;
    return (yield* print(guest, standardStream(guest, "output"), line)) < 0 ? EOF : NEWLINE;
  }),
  perror: hostFunction([ptr], none, (guest, label) =>
    printLabelled(guest, label, describeErrno(guest.errno)),
  ),

  fread: hostFunction([ptr, sizeT, sizeT, ptr], sizeT, read),
  fwrite: hostFunction([ptr, sizeT, sizeT, ptr], sizeT, (guest, buffer, size, count, file) => {
    const all = streams(guest);
    const isBuffered =
      size > 0 &&
      !all.isHeldElsewhere(file) &&
      all.at(file).tryWrite(guest.memory.bytes(buffer, size * count));
    return isBuffered ? count : write(guest, buffer, size, count, file);
  }),
  getw: hostFunction([ptr], int, function* (guest, file) {
    const address = wordBuffer(guest);
    return (yield* read(guest, address, 4, 1, file)) === 1 ? guest.memory.i32(address) : EOF;
  }),
  putw: hostFunction([int, ptr], int, function* (guest, word, file) {
    const address = wordBuffer(guest);
    guest.memory.setU32(address, word);
    return (yield* write(guest, address, 4, 1, file)) === 1 ? 0 : EOF;
  }),

  fgets: hostFunction([ptr, int, ptr], ptr, getLine),
  gets: hostFunction([ptr], ptr, function* (guest, buffer) {
    if ((yield* getLine(guest, buffer, Infinity, standardStream(guest, "input"))) === 0) return 0;
    const newline = guest.memory.cStringBytes(buffer).indexOf(NEWLINE);
    if (newline >= 0) guest.memory.setU8(buffer + newline, 0);
    return buffer;
  }),
  getdelim: hostFunction([ptr, ptr, int, ptr], long, getDelimited),
  getline: hostFunction([ptr, ptr, ptr], long, (guest, buffer, size, file) =>
    getDelimited(guest, buffer, size, NEWLINE, file),
  ),
  fgetln: hostFunction([ptr, ptr], ptr, function* (guest, file, length) {
    const record = lineBuffers(guest).get(file) ?? guest.heap.allocate(16);
    lineBuffers(guest).set(file, record);
    const count = yield* getDelimited(guest, record, record + 8, NEWLINE, file);
    guest.memory.store(sizeT, length, Math.max(count, 0));
    return count < 0 ? 0 : guest.memory.pointer(record);
  }),
};
