import type { ByteView } from "./byte-view.ts";
import type { MalformedImage } from "./malformed-image.ts";

/** Seven LEB128 bytes hold 49 bits, which a number adds up exactly. */
const EXACT_SCALE = 2 ** 49;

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
    const start = this.position;
    let value = 0;
    for (let scale = 1; scale < EXACT_SCALE; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    this.position = start;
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
