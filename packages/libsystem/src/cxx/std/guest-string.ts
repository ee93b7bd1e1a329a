import { type Address, alignUp, type Guest, type GuestTask } from "@premain/phase/guest";
import { type ByteString, checkTextSize, toByteString, toBytes } from "../../text.ts";
import { deallocate } from "../abi/allocation.ts";
import { allocate } from "../abi/new.ts";
import { lengthError, throwStandard } from "../abi/standard-exceptions.ts";

/** The size of a `char` or a `wchar_t`. */
export type Unit = 1 | 4;

/** Characters to put into a string. */
export interface Source {
  readonly length: number;
  writeTo(address: Address): void;
}

export const STRING_SIZE = 24;
export const NOTHING: Source = { length: 0, writeTo() {} };

/**
 * libc++'s alternate layout. A long string is its data, its size and its allocation's size, with the top bit
 * set. A short one holds its characters in place, and its size in the last byte.
 */
const SIZE = 8;
const ALLOCATED = 16;
const LAST_BYTE = 23;
const IS_LONG = 0x80;

/** A `std::string` or `std::wstring` in guest memory. Methods that may allocate give a task when they must. */
export class GuestString {
  readonly guest: Guest;
  readonly address: Address;
  readonly unit: Unit;

  constructor(guest: Guest, address: Address, unit: Unit = 1) {
    this.guest = guest;
    this.address = address;
    this.unit = unit;
  }

  get data(): Address {
    return this.#isLong ? this.guest.memory.pointer(this.address) : this.address;
  }

  get size(): number {
    const { memory } = this.guest;
    return this.#isLong ? memory.pointer(this.address + SIZE) : memory.u8(this.address + LAST_BYTE);
  }

  get capacity(): number {
    return this.#isLong ? this.guest.memory.pointer(this.address + ALLOCATED) - 1 : this.#shortCapacity;
  }

  get bytes(): Uint8Array {
    return this.guest.memory.bytes(this.data, this.size * this.unit);
  }

  get text(): ByteString {
    checkTextSize(this.size);
    return toByteString(this.bytes);
  }

  /** Makes raw memory a string. */
  construct(source: Source = NOTHING, capacity: number = source.length): GuestTask | undefined {
    this.guest.memory.fill(this.address, 0, STRING_SIZE);
    return capacity > this.#shortCapacity
      ? this.reallocate(capacity, 0, 0, source)
      : this.splice(0, 0, source);
  }

  destroy(): GuestTask | undefined {
    return this.#isLong ? deallocate(this.guest, this.data) : undefined;
  }

  /** Replaces `removed` characters, which must all exist. */
  splice(position: number, removed: number, source: Source): GuestTask | undefined {
    const { size, capacity, data, unit } = this;
    const newSize = size - removed + source.length;
    if (newSize > capacity)
      return this.reallocate(Math.max(newSize, 2 * capacity), position, removed, source);
    this.#assemble(data, data, size, position, removed, source);
    const { memory } = this.guest;
    if (this.#isLong) memory.setPointer(this.address + SIZE, newSize);
    else memory.setU8(this.address + LAST_BYTE, newSize);
    memory.fill(data + newSize * unit, 0, unit);
    return undefined;
  }

  /** Like {@link splice}, into a new buffer with room for `wanted` characters. Inline code may know `size` better. */
  *reallocate(
    wanted: number,
    position: number,
    removed: number,
    source: Source,
    size: number = this.size,
  ): GuestTask {
    const { guest, address, unit, data } = this;
    if (wanted >= 2 ** 63 / unit) yield* throwStandard(guest, lengthError, "basic_string");
    const wasLong = this.#isLong;
    // Inline code takes an allocation as large as a short string's for a short string.
    const allocated = alignUp(Math.max(wanted, this.#shortCapacity + 2) + 1, 8 / unit);
    const buffer = yield* allocate(guest, allocated * unit);
    const newSize = size - removed + source.length;
    guest.memory.copy(buffer, data, position * unit);
    this.#assemble(buffer, data, size, position, removed, source);
    guest.memory.fill(buffer + newSize * unit, 0, unit);
    guest.memory.setPointer(address, buffer);
    guest.memory.setPointer(address + SIZE, newSize);
    guest.memory.setPointer(address + ALLOCATED, allocated);
    guest.memory.setU8(address + LAST_BYTE, IS_LONG);
    if (wasLong) yield* deallocate(guest, data);
  }

  /** A range of memory, which may lie in this very string. */
  range(start: Address, length: number): Source {
    const { memory } = this.guest;
    const { data, unit } = this;
    if (start < data || start > data + this.size * unit)
      return { length, writeTo: (address) => memory.copy(address, start, length * unit) };
    const copy = Uint8Array.from(memory.bytes(start, length * unit));
    return { length, writeTo: (address) => memory.write(address, copy) };
  }

  repeated(length: number, character: number): Source {
    const { memory } = this.guest;
    const writeTo = (address: Address): void => {
      if (this.unit === 1) memory.fill(address, character & 0xff, length);
      else for (let index = 0; index < length; index++) memory.setU32(address + 4 * index, character);
    };
    return { length, writeTo };
  }

  get #isLong(): boolean {
    return (this.guest.memory.u8(this.address + LAST_BYTE) & IS_LONG) !== 0;
  }

  get #shortCapacity(): number {
    return Math.floor(LAST_BYTE / this.unit) - 1;
  }

  /** Puts the source at `position` in `to`, and after it what followed the removed characters in `from`. */
  #assemble(
    to: Address,
    from: Address,
    size: number,
    position: number,
    removed: number,
    source: Source,
  ): void {
    const { unit } = this;
    const tail = size - position - removed;
    if (tail > 0)
      this.guest.memory.copy(
        to + (position + source.length) * unit,
        from + (position + removed) * unit,
        tail * unit,
      );
    if (source.length > 0) source.writeTo(to + position * unit);
  }
}

export function* assignString(guest: Guest, address: Address, text: ByteString, unit: Unit = 1): GuestTask {
  const bytes = unit === 1 ? toBytes(text) : new Uint8Array(Uint32Array.from(toBytes(text)).buffer);
  const string = new GuestString(guest, address, unit);
  yield* string.splice(0, string.size, {
    length: text.length,
    writeTo: (at) => guest.memory.write(at, bytes),
  }) ?? [];
}

/** Constructs a string that holds the text. */
export function makeString(guest: Guest, address: Address, text: ByteString, unit: Unit = 1): GuestTask {
  guest.memory.fill(address, 0, STRING_SIZE);
  return assignString(guest, address, text, unit);
}
