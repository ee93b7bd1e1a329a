import { type Cpu, PAGE_SIZE, READ, WINDOW_BASE, WINDOW_SIZE, WRITE } from "@premain/arm64";
import { type Address, type CType, type GuestMemory, type Mapping, ptr } from "@premain/phase/guest";
import type { Access } from "./fault.ts";
import { PageTable } from "./page-table.ts";

const PAGE_SHIFT = Math.log2(PAGE_SIZE);
const PAGE_MASK = PAGE_SIZE - 1;
/** Up to this many bytes, a loop beats the fixed cost of a typed array's methods. */
const SHORT = 24;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Host code's checked view of the guest's memory. */
export class Memory implements GuestMemory {
  readonly pages: PageTable;
  readonly #cpu: Cpu;
  readonly #buffer: ArrayBuffer;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #permissions: Uint8Array;
  readonly #fault: (access: Access, address: Address) => Error;

  constructor(cpu: Cpu, fault: (access: Access, address: Address) => Error) {
    this.pages = new PageTable(cpu);
    this.#cpu = cpu;
    this.#buffer = cpu.buffer;
    this.#bytes = new Uint8Array(cpu.buffer);
    this.#view = new DataView(cpu.buffer);
    this.#permissions = cpu.permissions;
    this.#fault = fault;
  }

  /** Where a range lies in the CPU's buffer, once every page of it allows the access. */
  #offset(address: Address, length: number, access: number): number {
    const offset = address - WINDOW_BASE;
    const inOnePage =
      offset >= 0 && offset < WINDOW_SIZE && length >= 0 && (offset & PAGE_MASK) + length <= PAGE_SIZE;
    if (inOnePage && this.#permissions[offset >>> PAGE_SHIFT] & access) return offset;
    return this.#checkPages(address, length, access);
  }

  #checkPages(address: Address, length: number, access: number): number {
    if (length === 0) return 0;
    let at = address;
    do {
      const granted = this.#permissions[Math.floor((at - WINDOW_BASE) / PAGE_SIZE)] & access;
      if (!(length > 0 && (granted || this.pages.touch(at, access)))) {
        throw this.#fault(access === WRITE ? "write" : "read", at);
      }
      at += PAGE_SIZE - (at % PAGE_SIZE);
    } while (at < address + length);
    return address - WINDOW_BASE;
  }

  u8(address: Address): number {
    return this.#bytes[this.#offset(address, 1, READ)];
  }

  u16(address: Address): number {
    return this.#view.getUint16(this.#offset(address, 2, READ), true);
  }

  u32(address: Address): number {
    return this.#view.getUint32(this.#offset(address, 4, READ), true);
  }

  i32(address: Address): number {
    return this.#view.getInt32(this.#offset(address, 4, READ), true);
  }

  u64(address: Address): bigint {
    return this.#view.getBigUint64(this.#offset(address, 8, READ), true);
  }

  pointer(address: Address): Address {
    return ptr.read(this.#view, this.#offset(address, 8, READ));
  }

  load<T>(type: CType<T>, address: Address): T {
    return type.read(this.#view, this.#offset(address, type.size, READ));
  }

  setU8(address: Address, value: number): void {
    this.#bytes[this.#offset(address, 1, WRITE)] = value;
  }

  setU16(address: Address, value: number): void {
    this.#view.setUint16(this.#offset(address, 2, WRITE), value, true);
  }

  setU32(address: Address, value: number): void {
    this.#view.setUint32(this.#offset(address, 4, WRITE), value, true);
  }

  setU64(address: Address, value: bigint): void {
    this.#view.setBigUint64(this.#offset(address, 8, WRITE), value, true);
  }

  setPointer(address: Address, value: Address): void {
    ptr.write(this.#view, this.#offset(address, 8, WRITE), value);
  }

  store<T>(type: CType<T>, address: Address, value: T): void {
    type.write(this.#view, this.#offset(address, type.size, WRITE), value);
  }

  bytes(address: Address, length: number): Uint8Array {
    return new Uint8Array(this.#buffer, this.#offset(address, length, READ), length);
  }

  writable(address: Address, length: number): Uint8Array {
    return new Uint8Array(this.#buffer, this.#offset(address, length, WRITE), length);
  }

  write(address: Address, bytes: ArrayLike<number>): void {
    this.#bytes.set(bytes, this.#offset(address, bytes.length, WRITE));
  }

  copy(to: Address, from: Address, length: number): void {
    const source = this.#offset(from, length, READ);
    const target = this.#offset(to, length, WRITE);
    const bytes = this.#bytes;
    if (length > SHORT || (target > source && target < source + length)) {
      bytes.copyWithin(target, source, source + length);
    } else {
      for (let i = 0; i < length; i++) bytes[target + i] = bytes[source + i];
    }
  }

  fill(address: Address, byte: number, length: number): void {
    const start = this.#offset(address, length, WRITE);
    const bytes = this.#bytes;
    if (length > SHORT) bytes.fill(byte, start, start + length);
    else for (let i = 0; i < length; i++) bytes[start + i] = byte;
  }

  indexOf(address: Address, byte: number, limit: number = Number.POSITIVE_INFINITY): number {
    const bytes = this.#bytes;
    for (let done = 0; done < limit; ) {
      const start = this.#offset(address + done, 1, READ);
      const length = Math.min(PAGE_SIZE - (start & PAGE_MASK), limit - done);
      for (let i = 0; i < length; i++) if (bytes[start + i] === byte) return done + i;
      done += length;
    }
    return -1;
  }

  cStringBytes(address: Address, limit: number = Number.POSITIVE_INFINITY): Uint8Array {
    const length = this.indexOf(address, 0, limit);
    return this.bytes(address, length < 0 ? limit : length);
  }

  cString(address: Address, limit?: number): string {
    return decoder.decode(this.cStringBytes(address, limit));
  }

  /** Writes instructions into one page of a mapping that the guest may not write. */
  placeCode(address: Address, words: ArrayLike<number>): void {
    this.pages.touch(address, 0);
    new Uint32Array(this.#buffer, address - WINDOW_BASE, words.length).set(words);
    this.invalidateCode(address, words.length * 4);
  }

  invalidateCode(address: Address, size: number): void {
    const offset = Math.max(address - WINDOW_BASE, 0);
    const end = Math.min(address - WINDOW_BASE + size, WINDOW_SIZE);
    if (end > offset) this.#cpu.invalidateCode(offset, end - offset);
  }

  map(mapping: Mapping): Address {
    return this.pages.map(mapping);
  }

  protect(address: Address, size: number, protection: number): boolean {
    return this.pages.protect(address, size, protection);
  }

  unmap(address: Address, size: number): void {
    this.pages.unmap(address, size);
  }

  protectionAt(address: Address): number | undefined {
    return this.pages.protectionAt(address);
  }

  pageUse(address: Address, size: number): { touched: number; dirtied: number } {
    return this.pages.pageUse(address, size);
  }
}
