import type { ByteView } from "./byte-view.ts";
import type { MalformedImage } from "./malformed-image.ts";

/** Four LEB128 bytes, which is nearly all numbers, fit in a small integer. */
const SMALL_BITS = 28;

/** Reads the byte streams of `__LINKEDIT` in order: opcodes, LEB128 numbers and strings. */
export class Cursor {
  readonly view: ByteView;
  position: number;
  readonly #bytes: Uint8Array;

  constructor(view: ByteView, position = 0) {
    this.view = view;
    this.position = position;
    this.#bytes = view.bytes;
  }

  get done(): boolean {
    return this.position >= this.#bytes.length;
  }

  malformed(problem: string): MalformedImage {
    return this.view.malformed(problem, this.position);
  }

  byte(): number {
    const byte = this.#bytes[this.position];
    if (byte === undefined) this.view.require(this.position, 1, "an entry");
    this.position++;
    return byte;
  }

  /** An unsigned LEB128. Linkers step backwards by wrapping at 64 bits, so the top half reads as negative. */
  uleb(): number {
    const bytes = this.#bytes;
    let value = 0;
    for (let position = this.position, shift = 0; shift < SMALL_BITS; shift += 7) {
      const byte = bytes[position++];
      value |= (byte & 0x7f) << shift;
      // Past the end there is no byte, and the slow path below reports that.
      if (byte < 0x80) {
        this.position = position;
        return value;
      }
    }
    const wide = Number(BigInt.asIntN(64, this.leb64(false)));
    if (!Number.isSafeInteger(wide)) throw this.malformed("a number needs over 53 bits");
    return wide;
  }

  /** All 64 bits of a LEB128, as an unsigned value. */
  leb64(signed: boolean): bigint {
    let value = 0n;
    for (let bits = 7; bits <= 70; bits += 7) {
      const byte = this.byte();
      value |= BigInt(byte & 0x7f) << BigInt(bits - 7);
      if (byte < 0x80) return BigInt.asUintN(64, signed ? BigInt.asIntN(bits, value) : value);
    }
    throw this.malformed("a LEB128 number is longer than 64 bits");
  }

  /** Steps over a C string, and returns where it began. */
  skipString(): number {
    const start = this.position;
    this.position = this.view.stringEnd(start) + 1;
    return start;
  }
}
