import { type ImageFixups, TargetFlag } from "@premain/phase";
import type { Found } from "./resolver.ts";

export type TargetColumns = Pick<
  ImageFixups,
  "targetImage" | "targetOffset" | "targetHigh" | "targetFlags" | "targetName" | "symbols"
>;

/** Collects one image's bind targets. */
export class TargetTable {
  readonly #image: Int32Array;
  readonly #offset: Float64Array;
  readonly #high: Int32Array;
  readonly #flags: Uint8Array;
  readonly #name: Uint32Array;
  readonly #symbols: string[] = [];
  #count = 0;

  constructor(capacity: number) {
    this.#image = new Int32Array(capacity);
    this.#offset = new Float64Array(capacity);
    this.#high = new Int32Array(capacity);
    this.#flags = new Uint8Array(capacity);
    this.#name = new Uint32Array(capacity);
  }

  /** Adds a target and gives its index. `nameOffset` is where the image's file names it. */
  add(found: Found, addend: number, topByte: number, flags: number, nameOffset: number): number {
    const target = this.#count++;
    this.#image[target] = found.image;
    this.#offset[target] = found.offset + addend;
    this.#high[target] = (found.high ?? 0) + (topByte << 24);
    this.#flags[target] = found.symbol === undefined ? flags : flags | TargetFlag.listed;
    this.#name[target] = found.symbol === undefined ? nameOffset : this.#symbols.push(found.symbol) - 1;
    return target;
  }

  finish(): TargetColumns {
    const count = this.#count;
    return {
      targetImage: this.#image.slice(0, count),
      targetOffset: this.#offset.slice(0, count),
      targetHigh: this.#high.slice(0, count),
      targetFlags: this.#flags.slice(0, count),
      targetName: this.#name.slice(0, count),
      symbols: this.#symbols,
    };
  }
}
