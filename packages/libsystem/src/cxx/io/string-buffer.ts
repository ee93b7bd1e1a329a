import {
  type Address,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  long,
  none,
  ptr,
  uint,
} from "@premain/phase/guest";
import { EOF } from "../../stdio/stream.ts";
import { CxxClass } from "../abi/classes.ts";
import { resultAddress, returningThis } from "../abi/mangling.ts";
import { GuestString, STRING_SIZE } from "../std/guest-string.ts";
import { withAllocator } from "../std/string.ts";
import {
  BUFFER_LOCALE,
  OpenMode,
  position,
  Seek,
  STREAM_BUFFER_SIZE,
  StreamBuffer,
  streamBuffer,
  swapBytes,
  Virtual,
} from "./stream-buffer.ts";

const STRING = STREAM_BUFFER_SIZE;
/** The end of what has been written. The string itself is kept as long as its capacity. */
const HIGH_WATER = STRING + STRING_SIZE;
const MODE = HIGH_WATER + 8;
export const STRING_BUFFER_SIZE = MODE + 8;

/** A `std::stringbuf`. Its constructors and some accessors are inline, so the fields must mean what they expect. */
class StringBuffer extends StreamBuffer {
  get string(): GuestString {
    return new GuestString(this.guest, this.address + STRING);
  }

  get mode(): number {
    return this.guest.memory.u32(this.address + MODE);
  }

  /** Brings the mark up to date, and gives it. */
  highWater(): Address {
    const mark = Math.max(this.guest.memory.pointer(this.address + HIGH_WATER), this.output.next);
    this.guest.memory.setPointer(this.address + HIGH_WATER, mark);
    return mark;
  }

  /** Points the areas into the string, whose present contents are the sequence. */
  reset(readAt: number, writeAt: number): void {
    const { string, mode } = this;
    const { data, size, capacity } = string;
    this.guest.memory.setPointer(
      this.address + HIGH_WATER,
      mode & (OpenMode.in | OpenMode.out) ? data + size : 0,
    );
    if (mode & OpenMode.in) this.input.set(data, data + readAt, data + size);
    if ((mode & OpenMode.out) === 0) return;
    string.splice(size, 0, string.repeated(capacity - size, 0));
    this.output.set(data, data + writeAt, data + capacity);
  }

  *append(byte: number): GuestTask<number> {
    if (byte === EOF) return 0;
    const { input, output, string } = this;
    if (output.left === 0) {
      if ((this.mode & OpenMode.out) === 0) return EOF;
      const [readAt, writeAt] = [input.next - input.start, output.next - output.start];
      yield* string.splice(writeAt, string.size - writeAt, string.repeated(1, byte)) ?? [];
      this.reset(readAt, writeAt);
    }
    return yield* this.put(byte & 0xff);
  }

  seek(offset: number, from: number, which: number): number {
    const { input, output } = this;
    const areas = [...(which & OpenMode.in ? [input] : []), ...(which & OpenMode.out ? [output] : [])];
    if (areas.length === 0 || (areas.length === 2 && from === Seek.current)) return -1;
    const mark = this.highWater();
    const size = mark === 0 ? 0 : mark - this.string.data;
    const target = offset + [0, areas[0].next - areas[0].start, size][from];
    if (!(target >= 0 && target <= size) || (target > 0 && areas.some(({ next }) => next === 0))) return -1;
    if (which & OpenMode.in) input.set(input.start, input.start + target, input.start === 0 ? 0 : mark);
    if (which & OpenMode.out) output.next = output.start + target;
    return target;
  }

  /** Exchanges everything but the class. A short string moves with its object, so the pointers must follow. */
  swap(other: StringBuffer): void {
    const { guest } = this;
    const moves = [
      [this, other.string.data],
      [other, this.string.data],
    ] as const;
    swapBytes(
      guest,
      this.address + BUFFER_LOCALE,
      other.address + BUFFER_LOCALE,
      STRING_BUFFER_SIZE - BUFFER_LOCALE,
    );
    for (const [{ input, output, address, string }, before] of moves) {
      const moved = (pointer: Address): Address => pointer && pointer - before + string.data;
      for (const area of [input, output]) area.set(moved(area.start), moved(area.next), moved(area.end));
      guest.memory.setPointer(address + HIGH_WATER, moved(guest.memory.pointer(address + HIGH_WATER)));
    }
  }

  *setText(text: Address, length: number): GuestTask {
    const { string } = this;
    yield* string.splice(0, string.size, string.range(text, length)) ?? [];
    this.reset(0, this.mode & (OpenMode.append | OpenMode.atEnd) ? length : 0);
  }
}

/** Leaves `other` empty, and open as it was. */
export function moveStringBuffer(guest: Guest, self: Address, other: Address): GuestTask {
  const [target, source] = [new StringBuffer(guest, self), new StringBuffer(guest, other)];
  target.swap(source);
  guest.memory.setU32(other + MODE, target.mode);
  source.input.set(0, 0, 0);
  source.output.set(0, 0, 0);
  return source.setText(0, 0);
}

export const stringBuffer: CxxClass = new CxxClass(withAllocator("basic_stringbuf"), {
  base: streamBuffer,
  destroy: (guest, self) => new StringBuffer(guest, self).string.destroy(),
  members: {
    "constructor(OS5_)": returningThis([ptr], (guest, self, other) => {
      new StringBuffer(guest, self).construct(stringBuffer, STRING_BUFFER_SIZE);
      return moveStringBuffer(guest, self, other);
    }),
    "operator=(OS5_)": returningThis([ptr], moveStringBuffer),
    "swap(RS5_)": returningThis([ptr], (guest, self, other) =>
      new StringBuffer(guest, self).swap(new StringBuffer(guest, other)),
    ),
    "str() const": hostFunction([ptr], none, (guest, self) => {
      const buffer = new StringBuffer(guest, self);
      const { data } = buffer.string;
      const result = new GuestString(guest, resultAddress(guest));
      result.construct();
      return result.construct(result.range(data, Math.max(buffer.highWater() - data, 0)));
    }),
    "str(RKNS_12basic_stringIcS2_S4_EE)": hostFunction([ptr, ptr], none, (guest, self, text) => {
      const { data, size } = new GuestString(guest, text);
      return new StringBuffer(guest, self).setText(data, size);
    }),
    [Virtual.seekBy]: hostFunction([ptr, long, int, uint], position, (guest, self, ...args) =>
      new StringBuffer(guest, self).seek(...args),
    ),
    [Virtual.seekTo]: hostFunction([ptr, position, uint], position, (guest, self, target, which) =>
      new StringBuffer(guest, self).seekBy(target, Seek.start, which),
    ),
    [Virtual.peek]: hostFunction([ptr], int, (guest, self) => {
      const buffer = new StringBuffer(guest, self);
      const { input } = buffer;
      if (buffer.mode & OpenMode.in)
        input.set(input.start, input.next, Math.max(input.end, buffer.highWater()));
      return input.left > 0 ? guest.memory.u8(input.next) : EOF;
    }),
    [Virtual.putBack]: hostFunction([ptr, int], int, (guest, self, byte) => {
      const buffer = new StringBuffer(guest, self);
      return buffer.replaceLast(byte, (buffer.mode & OpenMode.out) !== 0);
    }),
    [Virtual.put]: hostFunction([ptr, int], int, (guest, self, byte) =>
      new StringBuffer(guest, self).append(byte),
    ),
  },
});
