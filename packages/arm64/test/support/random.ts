import { decodes } from "../../src/index.ts";
import type { Encoding } from "../../src/semantics/machine.ts";

/** A seeded source of instruction words and of operands that favour the edges of each format. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  word(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    const remixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (remixed ^ (remixed >>> 15)) >>> 0;
  }

  below(limit: number): number {
    return this.word() % limit;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  bits(width: number): bigint {
    return BigInt.asUintN(width, (BigInt(this.word()) << 32n) | BigInt(this.word()));
  }

  instruction({ mask, bits }: Encoding): number {
    for (;;) {
      const word = ((this.word() & ~mask) | bits) >>> 0;
      if (decodes(word)) return word;
    }
  }

  integer(width: number): bigint {
    const kind = this.below(6);
    if (kind < 2) return this.bits(width);
    const near = kind === 2 ? 0n : 1n << BigInt(kind === 3 ? width - 1 : this.below(width));
    return BigInt.asUintN(
      width,
      kind === 5 ? BigInt(this.below(2 * width + 8) - width - 4) : near + BigInt(this.below(3) - 1),
    );
  }

  /** `isTame` keeps to moderate numbers, so that a whole vector can stay on the fast path. */
  float(width: number, isTame: boolean): bigint {
    const fractionBits = width === 16 ? 10 : width === 32 ? 23 : 52;
    const top = 2 ** (width - fractionBits - 1) - 1;
    const spread = this.pick([2, 6, Math.min(fractionBits + 14, top >> 1)]);
    const moderate = (top >> 1) + this.below(2 * spread) - spread + 1;
    const exponent = isTame
      ? moderate
      : this.pick([0, 0, 1, 2, top - 2, top - 1, top, top, this.below(top), moderate, moderate]);
    const short = this.bits(fractionBits) & (-1n << BigInt(this.below(fractionBits)));
    const fraction = this.pick([0n, short, short, this.bits(fractionBits), this.integer(fractionBits)]);
    return (((this.bits(1) * BigInt(top + 1)) | BigInt(exponent)) << BigInt(fractionBits)) | fraction;
  }

  /** Registers' worth of bytes, with lanes of one kind. */
  vectors(count: number): Buffer {
    const [width, kind] = [this.pick([8, 16, 32, 32, 64, 64]), this.below(3)];
    const bytes = Buffer.alloc(16 * count + 8);
    for (let offset = 0; offset < 16 * count; offset += width / 8) {
      bytes.writeBigUInt64LE(
        kind === 0 || width === 8 ? this.integer(width) : this.float(width, kind === 1),
        offset,
      );
    }
    return bytes.subarray(0, 16 * count);
  }
}
