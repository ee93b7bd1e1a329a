import {
  FileError,
  type FileStatus,
  type Guest,
  type GuestTask,
  guestState,
  limitReached,
} from "@premain/phase/guest";
import { signals } from "../system/signals.ts";
import { waitUntil } from "../threads/waiting.ts";
import { descriptors } from "./descriptors.ts";
import { OpenFile, OpenFlag, pipeStatus, STANDARD_STREAMS } from "./open-file.ts";

const CAPACITY = 65536;
/** A write of up to this size is never split. */
export const PIPE_BUF = 512;
/** Writes that cannot wait may overfill pipes, by this much in all. */
const MAX_BUFFERED = 64 * 2 ** 20;
const SIGPIPE = 13;

const totals = guestState(() => ({ pipes: 0, buffered: 0 }));

interface Pipe {
  readonly inode: number;
  unread: Buffer;
  ends: number;
}

export class PipeEnd extends OpenFile {
  readonly #guest: Guest;
  readonly #pipe: Pipe;

  constructor(guest: Guest, pipe: Pipe, access: number) {
    super(access);
    this.#guest = guest;
    this.#pipe = pipe;
  }

  override get isHungUp(): boolean {
    return this.#pipe.ends < 2;
  }

  get #room(): number {
    return CAPACITY - this.#pipe.unread.length;
  }

  override isReady(direction: "read" | "write"): boolean {
    return this.isHungUp || (direction === "read" ? this.#pipe.unread.length > 0 : this.#room >= PIPE_BUF);
  }

  override available(direction: "read" | "write"): number {
    return direction === "read" ? this.#pipe.unread.length : Math.max(this.#room, 0);
  }

  #setUnread(unread: Buffer): void {
    totals(this.#guest).buffered += unread.length - this.#pipe.unread.length;
    this.#pipe.unread = unread;
    descriptors(this.#guest).announce();
  }

  *#waitFor(direction: "read" | "write"): GuestTask {
    if (this.flags & OpenFlag.nonBlocking && !this.isReady(direction)) throw new FileError("EAGAIN");
    const guest = this.#guest;
    yield* waitUntil(guest, descriptors(guest), `${direction} on a pipe`, () => this.isReady(direction));
    if (this.references === 0) throw new FileError("EBADF");
  }

  *read(buffer: Uint8Array): GuestTask<number> {
    yield* this.#waitFor("read");
    const count = this.#pipe.unread.copy(buffer);
    const rest = this.#pipe.unread.subarray(count);
    // A few bytes must not keep a large buffer alive.
    this.#setUnread(rest.buffer.byteLength > Math.max(CAPACITY, 2 * rest.length) ? Buffer.from(rest) : rest);
    return count;
  }

  write(bytes: Uint8Array): void {
    if (this.isHungUp) throw new FileError("EPIPE");
    if (totals(this.#guest).buffered + bytes.length > MAX_BUFFERED)
      limitReached(`pipes hold more than ${MAX_BUFFERED / 2 ** 20} MiB that nothing has read`);
    this.#setUnread(Buffer.concat([this.#pipe.unread, bytes]));
  }

  /** `write` as the system call does it: it waits for room, and raises `SIGPIPE` when nothing can read. */
  *send(bytes: Uint8Array): GuestTask<number> {
    let sent = 0;
    do {
      if (sent > 0 && this.flags & OpenFlag.nonBlocking) break;
      yield* this.#waitFor("write");
      if (this.isHungUp && this.raisesBrokenPipe) yield* signals(this.#guest).raise(SIGPIPE);
      const part = bytes.subarray(sent, sent + this.#room);
      this.write(part);
      sent += part.length;
    } while (sent < bytes.length);
    return sent;
  }

  stat(): FileStatus {
    return pipeStatus(this.#guest, this.#pipe.inode, this.#pipe.unread.length);
  }

  protected override close(): void {
    this.#pipe.ends--;
    if (this.readable) this.#setUnread(Buffer.alloc(0));
  }
}

/** The descriptors of the end to read and the end to write. */
export function createPipe(guest: Guest): [number, number] {
  const table = descriptors(guest);
  const pipe = { inode: STANDARD_STREAMS.length + ++totals(guest).pipes, unread: Buffer.alloc(0), ends: 2 };
  const reader = table.add(new PipeEnd(guest, pipe, OpenFlag.readOnly));
  try {
    return [reader, table.add(new PipeEnd(guest, pipe, OpenFlag.writeOnly))];
  } catch (error) {
    table.close(reader);
    throw error;
  }
}
