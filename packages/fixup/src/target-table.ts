import type { ImageFixups } from "@premain/phase";
import type { Found } from "./resolver.ts";

export type TargetColumns = Pick<
  ImageFixups,
  "targetImage" | "targetOffset" | "targetHigh" | "targetFlags" | "names" | "nameEnds"
>;

const encoder = new TextEncoder();

/** Collects one image's bind targets. */
export class TargetTable {
  readonly #image: Int32Array;
  readonly #offset: Float64Array;
  readonly #high: Int32Array;
  readonly #flags: Uint8Array;
  readonly #nameEnds: Uint32Array;
  #names = new Uint8Array(1024);
  #namesLength = 0;
  #count = 0;

  constructor(capacity: number) {
    this.#image = new Int32Array(capacity);
    this.#offset = new Float64Array(capacity);
    this.#high = new Int32Array(capacity);
    this.#flags = new Uint8Array(capacity);
    this.#nameEnds = new Uint32Array(capacity);
  }

  /** Adds a target named by the C string at `start` in `text`, and gives its index. */
  add(found: Found, addend: number, topByte: number, flags: number, text: Uint8Array, start: number): number {
    const target = this.#count++;
    this.#image[target] = found.image;
    this.#offset[target] = found.offset + addend;
    this.#high[target] = (found.high ?? 0) + (topByte << 24);
    this.#flags[target] = flags;
    // A re-export can lead to a system symbol of another name.
    if (found.symbol === undefined) this.#appendName(text, start);
    else this.#appendName(encoder.encode(found.symbol), 0);
    this.#nameEnds[target] = this.#namesLength;
    return target;
  }

  finish(): TargetColumns {
    const count = this.#count;
    return {
      targetImage: this.#image.slice(0, count),
      targetOffset: this.#offset.slice(0, count),
      targetHigh: this.#high.slice(0, count),
      targetFlags: this.#flags.slice(0, count),
      names: this.#names.slice(0, this.#namesLength),
      nameEnds: this.#nameEnds.slice(0, count),
    };
  }

  #appendName(text: Uint8Array, start: number): void {
    let end = start;
    while (end < text.length && text[end] !== 0) end++;
    let length = this.#namesLength;
    if (length + end - start > this.#names.length) {
      const grown = new Uint8Array(2 * (length + end - start));
      grown.set(this.#names);
      this.#names = grown;
    }
    const names = this.#names;
    for (let at = start; at < end; at++) names[length++] = text[at];
    this.#namesLength = length;
  }
}
