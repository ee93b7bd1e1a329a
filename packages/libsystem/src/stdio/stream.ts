import { type Address, type Guest, type GuestTask, immediately } from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { Whence } from "../files/descriptors.ts";
import type { Device } from "./device.ts";

export const EOF = -1;
export const FILE_SIZE = 152;

/** The members of `FILE` that the inline macros of `<stdio.h>` use. */
const Member = { readSpace: 8, writeSpace: 12, flags: 16, descriptor: 18 } as const;
export const StreamFlag = { read: 4, write: 8, readWrite: 0x10, endOfFile: 0x20, error: 0x40 } as const;

/** `_IOFBF`, `_IOLBF` and `_IONBF`. */
export const Buffering = { full: 0, line: 1, none: 2 } as const;

/** What Darwin gives a stream on a pipe. */
const BUFFER_SIZE = 16384;
const NEWLINE = 10;
const EMPTY = new Uint8Array(0);

export interface Access {
  readonly readable: boolean;
  readonly writable: boolean;
  readonly append?: boolean;
}

/**
 * An open `FILE`. Its buffers are on the host. The guest's copy always shows no space left, so the inline
 * `getc` and `putc` call `__srget` and `__swbuf` for each byte.
 */
export class Stream {
  readonly address: Address;
  readonly device: Device;
  readonly access: Access;
  buffering: number = Buffering.full;
  /** As `fwide` gives it. */
  orientation = 0;
  /** Runs before the device is read, so that prompts appear. */
  beforeReading?: () => GuestTask;

  readonly #guest: Guest;
  #input = EMPTY;
  #next = 0;
  #end = 0;
  #output = EMPTY;
  #pending = 0;

  constructor(guest: Guest, address: Address, device: Device, access: Access) {
    this.#guest = guest;
    this.address = address;
    this.device = device;
    this.access = access;
    const direction = access.readable ? StreamFlag.read : StreamFlag.write;
    guest.memory.fill(address, 0, FILE_SIZE);
    guest.memory.setU16(address + Member.descriptor, device.descriptor & 0xffff);
    this.setFlag(access.readable && access.writable ? StreamFlag.readWrite : direction, true);
  }

  hasFlag(flag: number): boolean {
    return (this.#guest.memory.u16(this.address + Member.flags) & flag) !== 0;
  }

  setFlag(flag: number, on: boolean): void {
    const { memory } = this.#guest;
    const flags = memory.u16(this.address + Member.flags);
    memory.setU16(this.address + Member.flags, on ? flags | flag : flags & ~flag);
  }

  /** Undoes the countdown of the inline macros. */
  resetSpace(): void {
    this.#guest.memory.setU32(this.address + Member.readSpace, 0);
    this.#guest.memory.setU32(this.address + Member.writeSpace, 0);
  }

  #failed(): false {
    this.setFlag(StreamFlag.error, true);
    return false;
  }

  #refuse(): false {
    fail(this.#guest, "EBADF");
    return this.#failed();
  }

  /** Bytes that have been read ahead. */
  get unread(): number {
    return this.#end - this.#next;
  }

  /** Makes sure that there is something unread. Gives `false` at the end of the file or an error. */
  *fill(): GuestTask<boolean> {
    if (this.unread > 0) return true;
    if (!this.access.readable) return this.#refuse();
    if (this.hasFlag(StreamFlag.endOfFile) || !(yield* this.drain())) return false;
    if (this.beforeReading) yield* this.beforeReading();
    if (this.#input.length < BUFFER_SIZE) this.#input = new Uint8Array(BUFFER_SIZE);
    const size = this.buffering === Buffering.none ? 1 : BUFFER_SIZE;
    const count = yield* this.device.read(this.#input.subarray(0, size));
    this.#next = 0;
    this.#end = Math.max(count, 0);
    if (count <= 0) this.setFlag(count === 0 ? StreamFlag.endOfFile : StreamFlag.error, true);
    return count > 0;
  }

  /** Takes one of the unread bytes. */
  takeByte(): number {
    return this.#input[this.#next++];
  }

  /** Takes up to `limit` of the unread bytes, and none past a `delimiter`. The view lasts until the next read. */
  take(limit: number, delimiter?: number): Uint8Array {
    let bytes = this.#input.subarray(this.#next, Math.min(this.#end, this.#next + limit));
    const found = delimiter === undefined ? -1 : bytes.indexOf(delimiter);
    if (found >= 0) bytes = bytes.subarray(0, found + 1);
    this.#next += bytes.length;
    return bytes;
  }

  *readByte(): GuestTask<number> {
    return (yield* this.fill()) ? this.takeByte() : EOF;
  }

  /** `ungetc`. Takes at least as many bytes as a buffer holds. */
  unget(byte: number): boolean {
    if (!this.access.readable || this.unread >= 2 * BUFFER_SIZE) return false;
    this.pushBack(byte);
    return true;
  }

  /** Returns a byte that was only looked at, however far ahead that was. */
  pushBack(byte: number): void {
    if (this.#next === 0) {
      const room = Math.max(BUFFER_SIZE, this.#end);
      const roomier = new Uint8Array(room + this.#end);
      roomier.set(this.#input.subarray(0, this.#end), room);
      this.#input = roomier;
      this.#next = room;
      this.#end = roomier.length;
    }
    this.#input[--this.#next] = byte;
    this.setFlag(StreamFlag.endOfFile, false);
  }

  /** Whether writing is only a matter of adding to output that is already buffered. */
  #hasRoomFor(size: number): boolean {
    return this.#pending > 0 && this.#pending + size <= BUFFER_SIZE;
  }

  /** Buffers a byte, if that is all there is to do for it. */
  tryPut(byte: number): boolean {
    if (!this.#hasRoomFor(1) || (this.buffering === Buffering.line && byte === NEWLINE)) return false;
    this.#output[this.#pending++] = byte;
    return true;
  }

  /** Buffers bytes, if that is all there is to do for them. */
  tryWrite(bytes: Uint8Array): boolean {
    if (!this.#hasRoomFor(bytes.length) || this.buffering !== Buffering.full) return false;
    this.#buffer(bytes);
    return true;
  }

  #buffer(bytes: Uint8Array): void {
    if (this.#output === EMPTY) this.#output = new Uint8Array(BUFFER_SIZE);
    this.#output.set(bytes, this.#pending);
    this.#pending += bytes.length;
  }

  /** Gives the number of bytes that were accepted. */
  *write(bytes: Uint8Array): GuestTask<number> {
    if (!this.access.writable) return Number(this.#refuse());
    if (this.unread > 0) yield* this.#giveBackInput();
    const direct = this.buffering === Buffering.none || bytes.length >= BUFFER_SIZE;
    if ((direct || this.#pending + bytes.length > BUFFER_SIZE) && !(yield* this.drain())) return 0;
    if (direct) return yield* this.#send(bytes);
    this.#buffer(bytes);
    const endsLine = this.buffering === Buffering.line && bytes.includes(NEWLINE);
    return endsLine && !(yield* this.drain()) ? 0 : bytes.length;
  }

  *#send(bytes: Uint8Array): GuestTask<number> {
    let sent = 0;
    while (sent < bytes.length) {
      const count = yield* this.device.write(bytes.subarray(sent));
      if (count <= 0) {
        this.#failed();
        break;
      }
      sent += count;
    }
    return Math.min(sent, bytes.length);
  }

  /** Writes out what is buffered. */
  *drain(): GuestTask<boolean> {
    const count = this.#pending;
    if (count === 0) return true;
    this.#pending = 0;
    // A copy, since a device that calls the guest lets other threads fill the buffer meanwhile.
    return (yield* this.#send(this.#output.slice(0, count))) === count;
  }

  /** Moves a device that can seek back to where the program has read to. */
  *#giveBackInput(): GuestTask {
    const errno = this.#guest.errno;
    if ((yield* this.device.seek(-this.unread, Whence.current)) >= 0) this.#next = this.#end = 0;
    this.#guest.errno = errno;
  }

  *flush(): GuestTask<boolean> {
    if (this.unread > 0) yield* this.#giveBackInput();
    return yield* this.drain();
  }

  /** `fpurge`. */
  discard(): void {
    this.#next = this.#end = this.#pending = 0;
  }

  *tell(): GuestTask<number> {
    if (this.access.append && !(yield* this.drain())) return -1;
    const position = yield* this.device.seek(0, Whence.current);
    return position < 0 ? -1 : Math.max(position - this.unread + this.#pending, 0);
  }

  *seek(offset: number, whence: number): GuestTask<number> {
    if (whence < Whence.start || whence > Whence.end) return fail(this.#guest, "EINVAL");
    if (!(yield* this.drain())) return -1;
    if ((yield* this.device.seek(whence === Whence.current ? offset - this.unread : offset, whence)) < 0)
      return -1;
    this.discard();
    this.setFlag(StreamFlag.endOfFile, false);
    return 0;
  }
}

/** What is left of a closed stream. Darwin keeps a `FILE` for reuse, so using it late fails with `EBADF`. */
export function closedStream(guest: Guest, address: Address): Stream {
  const refuse = (): GuestTask<number> => immediately(() => fail(guest, "EBADF"));
  const device = { descriptor: -1, read: refuse, write: refuse, seek: refuse, close: refuse };
  return new Stream(guest, address, device, { readable: false, writable: false });
}
