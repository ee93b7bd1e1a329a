import {
  type Address,
  type CType,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  long,
  ptr,
  uint,
} from "@premain/phase/guest";
import { EOF } from "../../stdio/stream.ts";
import { CxxClass } from "../abi/classes.ts";
import { libcxxStd, type Members, nothingToDo, returningThis, type Scope } from "../abi/mangling.ts";
import { cxxLocales } from "./locale.ts";

export const OpenMode = {
  append: 1,
  atEnd: 2,
  binary: 4,
  in: 8,
  out: 0x10,
  truncate: 0x20,
  noReplace: 0x40,
} as const;
export const Seek = { start: 0, current: 1, end: 2 } as const;

const SHIFT_STATE_SIZE = 128;

/** `std::streampos`, as its offset. The shift state before it is always the initial one. */
export const position: CType<number> = {
  size: SHIFT_STATE_SIZE + 8,
  align: 8,
  encoding: "{fpos}",
  read: (view, offset) => long.read(view, offset + SHIFT_STATE_SIZE),
  write(view, offset, value) {
    for (let at = 0; at < SHIFT_STATE_SIZE; at += 8) long.write(view, offset + at, 0);
    long.write(view, offset + SHIFT_STATE_SIZE, value);
  },
};

export const POSITION_PARAMETER = "NS_4fposI11__mbstate_tEE";
export const OFFSET_PARAMETERS = "xNS_8ios_base7seekdirE";

/** The virtual functions of `std::streambuf`, in order. */
export const Virtual = {
  imbue: "imbue(RKNS_6localeE)",
  setBuffer: "setbuf(Pcl)",
  seekBy: `seekoff(${OFFSET_PARAMETERS}j)`,
  seekTo: `seekpos(${POSITION_PARAMETER}j)`,
  sync: "sync()",
  available: "showmanyc()",
  read: "xsgetn(Pcl)",
  peek: "underflow()",
  take: "uflow()",
  putBack: "pbackfail(i)",
  write: "xsputn(PKcl)",
  put: "overflow(i)",
} as const;

export const BUFFER_LOCALE = 8;
const GET_AREA = 16;
const PUT_AREA = 40;
export const STREAM_BUFFER_SIZE = 64;

/** A stream class of `char` with the default traits. */
export function withTraits(name: string): Scope {
  return libcxxStd.nested(name, "cNS_11char_traitsIcEE");
}

/** A buffer's get area or put area: three pointers. */
class Area {
  readonly #guest: Guest;
  readonly #address: Address;

  constructor(guest: Guest, address: Address) {
    this.#guest = guest;
    this.#address = address;
  }

  get start(): Address {
    return this.#guest.memory.pointer(this.#address);
  }

  get next(): Address {
    return this.#guest.memory.pointer(this.#address + 8);
  }

  set next(address: Address) {
    this.#guest.memory.setPointer(this.#address + 8, address);
  }

  get end(): Address {
    return this.#guest.memory.pointer(this.#address + 16);
  }

  get left(): number {
    return this.end - this.next;
  }

  set(start: Address, next: Address, end: Address): void {
    this.#guest.memory.setPointer(this.#address, start);
    this.next = next;
    this.#guest.memory.setPointer(this.#address + 16, end);
  }
}

/** Any `std::streambuf` in guest memory, through its public functions. */
export class StreamBuffer {
  readonly guest: Guest;
  readonly address: Address;
  readonly input: Area;
  readonly output: Area;

  constructor(guest: Guest, address: Address) {
    this.guest = guest;
    this.address = address;
    this.input = new Area(guest, address + GET_AREA);
    this.output = new Area(guest, address + PUT_AREA);
  }

  /** Makes raw memory a buffer of that class, with empty areas. */
  construct(kind: CxxClass, size: number = STREAM_BUFFER_SIZE): this {
    this.guest.memory.fill(this.address, 0, size);
    cxxLocales(this.guest).construct(kind.install(this.guest, this.address) + BUFFER_LOCALE);
    return this;
  }

  /** `sgetc`. */
  *peek(): GuestTask<number> {
    return this.input.left > 0 ? this.guest.memory.u8(this.input.next) : yield* this.call("peek");
  }

  /** `sbumpc`. */
  *take(): GuestTask<number> {
    return this.input.left > 0 ? this.guest.memory.u8(this.input.next++) : yield* this.call("take");
  }

  /** `sputbackc`, or with `EOF`, `sungetc`. */
  *putBack(byte: number): GuestTask<number> {
    const { input, guest } = this;
    const matches = input.start < input.next && (byte === EOF || guest.memory.u8(input.next - 1) === byte);
    return matches ? guest.memory.u8(--input.next) : yield* this.call("putBack", byte);
  }

  /** The usual `pbackfail`: steps back in the get area, where only a writable buffer takes a different byte. */
  replaceLast(byte: number, isWritable: boolean): number {
    const { input, guest } = this;
    if (input.start >= input.next) return EOF;
    if (byte !== EOF && isWritable) guest.memory.setU8(input.next - 1, byte);
    if (byte !== EOF && guest.memory.u8(input.next - 1) !== (byte & 0xff)) return EOF;
    input.next--;
    return Math.max(byte, 0);
  }

  /** `sputc`. */
  *put(byte: number): GuestTask<number> {
    if (this.output.left <= 0) return yield* this.call("put", byte);
    this.guest.memory.setU8(this.output.next++, byte);
    return byte;
  }

  /** `sgetn` or `sputn`. */
  transfer(way: "read" | "write", bytes: Address, count: number): GuestTask<number> {
    return streamBuffer.call(this.guest, this.address, Virtual[way], [ptr, long], long, bytes, count);
  }

  seekBy(offset: number, from: number, mode: number): GuestTask<number> {
    return streamBuffer.call(
      this.guest,
      this.address,
      Virtual.seekBy,
      [long, int, uint],
      position,
      offset,
      from,
      mode,
    );
  }

  seekTo(target: number, mode: number): GuestTask<number> {
    return streamBuffer.call(
      this.guest,
      this.address,
      Virtual.seekTo,
      [position, uint],
      position,
      target,
      mode,
    );
  }

  /** `in_avail`. */
  *available(): GuestTask<number> {
    return (
      this.input.left || (yield* streamBuffer.call(this.guest, this.address, Virtual.available, [], long))
    );
  }

  call(name: "sync" | "peek" | "take" | "putBack" | "put", byte: number = EOF): GuestTask<number> {
    return streamBuffer.call(this.guest, this.address, Virtual[name], [int], int, byte);
  }
}

function* read(guest: Guest, self: Address, to: Address, count: number): GuestTask<number> {
  const buffer = new StreamBuffer(guest, self);
  let done = 0;
  while (done < count) {
    const chunk = Math.min(buffer.input.left, count - done);
    if (chunk > 0) {
      guest.memory.copy(to + done, buffer.input.next, chunk);
      buffer.input.next += chunk;
      done += chunk;
    } else {
      const byte = yield* buffer.take();
      if (byte === EOF) break;
      guest.memory.setU8(to + done++, byte);
    }
  }
  return done;
}

function* write(guest: Guest, self: Address, from: Address, count: number): GuestTask<number> {
  const buffer = new StreamBuffer(guest, self);
  let done = 0;
  while (done < count) {
    const chunk = Math.min(buffer.output.left, count - done);
    if (chunk > 0) {
      guest.memory.copy(buffer.output.next, from + done, chunk);
      buffer.output.next += chunk;
      done += chunk;
    } else if ((yield* buffer.put(guest.memory.u8(from + done))) === EOF) break;
    else done++;
  }
  return done;
}

/** Swaps two objects' bytes. */
export function swapBytes({ memory }: Guest, first: Address, second: Address, size: number): void {
  const saved = Uint8Array.from(memory.bytes(first, size));
  memory.copy(first, second, size);
  memory.write(second, saved);
}

function copyAreas({ memory }: Guest, self: Address, other: Address): void {
  memory.copy(self + GET_AREA, other + GET_AREA, STREAM_BUFFER_SIZE - GET_AREA);
}

const noMore = hostFunction([], int, () => EOF);
const cannotSeek = hostFunction([], position, () => -1);

const members: Members = {
  "constructor()": returningThis([], (guest, self) => new StreamBuffer(guest, self).construct(streamBuffer)),
  "constructor(RKS3_)": returningThis([ptr], (guest, self, other) => {
    const locales = cxxLocales(guest);
    locales.construct(streamBuffer.install(guest, self) + BUFFER_LOCALE, locales.at(other + BUFFER_LOCALE));
    copyAreas(guest, self, other);
  }),
  "operator=(RKS3_)": returningThis([ptr], (guest, self, other) => {
    copyAreas(guest, self, other);
    return cxxLocales(guest).assign(self + BUFFER_LOCALE, other + BUFFER_LOCALE);
  }),
  "swap(RS3_)": returningThis([ptr], (guest, self, other) =>
    swapBytes(guest, self + BUFFER_LOCALE, other + BUFFER_LOCALE, STREAM_BUFFER_SIZE - BUFFER_LOCALE),
  ),
  [Virtual.imbue]: nothingToDo,
  [Virtual.setBuffer]: nothingToDo,
  [Virtual.seekBy]: cannotSeek,
  [Virtual.seekTo]: cannotSeek,
  [Virtual.sync]: hostFunction([], int, () => 0),
  [Virtual.available]: hostFunction([], long, () => 0),
  [Virtual.read]: hostFunction([ptr, ptr, long], long, read),
  [Virtual.peek]: noMore,
  [Virtual.take]: hostFunction([ptr], int, function* (guest, self) {
    const buffer = new StreamBuffer(guest, self);
    return (yield* buffer.call("peek")) === EOF ? EOF : guest.memory.u8(buffer.input.next++);
  }),
  [Virtual.putBack]: noMore,
  [Virtual.write]: hostFunction([ptr, ptr, long], long, write),
  [Virtual.put]: noMore,
};

export const streamBuffer: CxxClass = new CxxClass(withTraits("basic_streambuf"), {
  virtuals: Object.values(Virtual),
  members,
  destroy: (guest, self) => cxxLocales(guest).release(cxxLocales(guest).at(self + BUFFER_LOCALE)),
});
