import { type Address, abort, type GuestMemory, long } from "@premain/phase/guest";

/** `DW_EH_PE_omit`. */
export const OMITTED = 0xff;

const PC_RELATIVE = 0x10;
const INDIRECT = 0x80;
/** The sizes of the formats that have a fixed one, by an encoding's low three bits. */
const SIZES: Readonly<Record<number, number>> = { 0: 8, 2: 2, 3: 4, 4: 8 };

export function encodedSize(encoding: number): number {
  return SIZES[encoding & 7] ?? abort("libunwind: unknown pointer encoding");
}

/** Reads the values of unwind and exception tables from guest memory. */
export class TableReader {
  readonly #memory: GuestMemory;
  at: Address;

  constructor(memory: GuestMemory, at: Address) {
    this.#memory = memory;
    this.at = at;
  }

  u8(): number {
    return this.#memory.u8(this.at++);
  }

  /** An integer of 2, 4 or 8 bytes. */
  fixed(size: number, signed = false): number {
    const { at } = this;
    this.at += size;
    if (size === 8) return this.#memory.load(long, at);
    if (size === 4) return signed ? this.#memory.i32(at) : this.#memory.u32(at);
    return signed ? (this.#memory.u16(at) << 16) >> 16 : this.#memory.u16(at);
  }

  leb(signed = false): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return signed && byte & 0x40 ? value - scale * 128 : value;
    }
    return abort("libunwind: malformed uleb128 expression");
  }

  text(): string {
    const length = this.#memory.cStringBytes(this.at).length;
    const text = this.#memory.cString(this.at);
    this.at += length + 1;
    return text;
  }

  /** A value in one of the `DW_EH_PE_` encodings. Zero stays zero, whatever it is relative to. */
  encoded(encoding: number): Address {
    if (encoding === OMITTED) return 0;
    const start = this.at;
    const signed = (encoding & 8) !== 0;
    let value = (encoding & 7) === 1 ? this.leb(signed) : this.fixed(encodedSize(encoding), signed);
    if (value === 0) return 0;
    if ((encoding & 0x70) === PC_RELATIVE) value += start;
    else if (encoding & 0x70) abort("libunwind: unsupported pointer encoding");
    return encoding & INDIRECT ? this.#memory.pointer(value) : value;
  }
}
