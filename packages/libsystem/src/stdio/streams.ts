import {
  type Address,
  abort,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestState,
} from "@premain/phase/guest";
import { failWithNull } from "../errno.ts";
import { type ByteString, readText, toBytes } from "../text.ts";
import { type Device, descriptorDevice } from "./device.ts";
import { type Access, Buffering, closedStream, FILE_SIZE, Stream } from "./stream.ts";

export const Standard = { input: 0, output: 1, error: 2 } as const;

/** Darwin's `STREAM_MAX` follows the limit on descriptors. */
const MOST_STREAMS = 10240;

/** A process's streams, and the locks of `flockfile`. */
class Streams {
  /** `__sF`, the three standard `FILE`s. */
  readonly standardFiles: Address;
  /** `stdin`, `stdout` and `stderr`: variables, which a program may assign. */
  readonly standardPointers: Address;

  readonly #guest: Guest;
  readonly #byAddress = new Map<Address, Stream>();
  readonly #closed = new Set<Address>();
  readonly #locks = new Map<Address, { owner: GuestThread; depth: number }>();

  constructor(guest: Guest) {
    this.#guest = guest;
    this.standardFiles = guest.heap.allocate(3 * FILE_SIZE);
    this.standardPointers = guest.heap.allocate(3 * 8);
    for (const descriptor of Object.values(Standard)) {
      const address = this.standardFiles + descriptor * FILE_SIZE;
      const readable = descriptor === Standard.input;
      this.open(descriptorDevice(guest, descriptor), { readable, writable: !readable }, address);
      guest.memory.setPointer(this.standardPointers + 8 * descriptor, address);
    }
    this.at(this.standard(Standard.error)).buffering = Buffering.none;
    this.at(this.standard(Standard.input)).beforeReading = () => this.#flushLines();
  }

  standard(descriptor: number): Address {
    return this.#guest.memory.pointer(this.standardPointers + 8 * descriptor);
  }

  at(address: Address): Stream {
    const stream = this.#byAddress.get(address);
    if (stream !== undefined) return stream;
    // A null or wild pointer faults, as it does on a device.
    this.#guest.memory.u8(address);
    return abort(`0x${address.toString(16)} is not a FILE`);
  }

  /** Gives the new `FILE`, or null. `at` names a closed one to use. */
  open(device: Device, access: Access, at?: Address): Address {
    const [reusable] = this.#closed;
    if (reusable === undefined && this.#byAddress.size >= MOST_STREAMS)
      return failWithNull(this.#guest, "EMFILE");
    const address = at ?? reusable ?? this.#guest.heap.allocate(FILE_SIZE);
    this.#closed.delete(address);
    this.#byAddress.set(address, new Stream(this.#guest, address, device, access));
    return address;
  }

  /** Marks the stream as closed, leaving its device as it is. */
  forget({ address }: Stream): void {
    this.#byAddress.set(address, closedStream(this.#guest, address));
    this.#closed.add(address);
  }

  *close(stream: Stream): GuestTask<boolean> {
    const flushed = yield* stream.drain();
    const closed = (yield* stream.device.close()) === 0;
    this.forget(stream);
    return flushed && closed;
  }

  *flushAll(): GuestTask<boolean> {
    let succeeded = true;
    for (const stream of this.#byAddress.values()) if (!(yield* stream.drain())) succeeded = false;
    return succeeded;
  }

  *#flushLines(): GuestTask {
    for (const stream of this.#byAddress.values())
      if (stream.buffering === Buffering.line) yield* stream.drain();
  }

  /** Writes out the streams on standard output and standard error, without running guest code. */
  flushStandard(): void {
    for (const stream of this.#byAddress.values()) {
      const { descriptor } = stream.device;
      // Writing to the host's streams never waits, so one step finishes the task.
      if (descriptor === Standard.output || descriptor === Standard.error) stream.drain().next();
    }
  }

  isHeldElsewhere(address: Address): boolean {
    if (this.#locks.size === 0) return false;
    const lock = this.#locks.get(address);
    return lock !== undefined && lock.owner !== this.#guest.threads.current && !lock.owner.finished;
  }

  /** The stream, once no other thread has it locked. */
  *acquire(address: Address): GuestTask<Stream> {
    while (this.isHeldElsewhere(address)) yield* this.#guest.threads.wait(this.#locks, "flockfile");
    return this.at(address);
  }

  lock({ address }: Stream): void {
    const owner = this.#guest.threads.current;
    const held = this.#locks.get(address);
    this.#locks.set(address, { owner, depth: held?.owner === owner ? held.depth + 1 : 1 });
  }

  unlock(address: Address): void {
    const held = this.#locks.get(address);
    if (held?.owner !== this.#guest.threads.current || --held.depth > 0) return;
    this.#locks.delete(address);
    this.#guest.threads.wake(this.#locks);
  }
}

export const streams: (guest: Guest) => Streams = guestState((guest) => new Streams(guest));

export function acquire(guest: Guest, file: Address): GuestTask<Stream> {
  return streams(guest).acquire(file);
}

export function standardStream(guest: Guest, which: keyof typeof Standard): Address {
  return streams(guest).standard(Standard[which]);
}

/** Writes text to a stream. Gives its length, or -1. */
export function* print(guest: Guest, file: Address, text: ByteString): GuestTask<number> {
  const stream = yield* acquire(guest, file);
  stream.orientation ||= -1;
  return (yield* stream.write(toBytes(text))) === text.length ? text.length : -1;
}

export function* printError(guest: Guest, text: ByteString): GuestTask {
  yield* print(guest, standardStream(guest, "error"), text);
}

/** `perror` and `psignal`: a line that starts with the label, unless that is null or empty. */
export function printLabelled(guest: Guest, label: Address, message: ByteString): GuestTask {
  const prefix = label === 0 ? "" : readText(guest.memory, label);
  return printError(guest, `${prefix && `${prefix}: `}${message}\n`);
}
