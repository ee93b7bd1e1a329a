import { MalformedImage } from "./malformed-image.ts";

const FIXED_ALLOWANCE = 1 << 24;

/**
 * Names can share their bytes, so a small table can spell a quadratic amount of text.
 * This bounds one listing at 16 MiB plus a multiple of what stores it.
 */
export class TextBudget {
  readonly #what: string;
  readonly #limit: number;
  #spent = 0;

  constructor(what: string, allowance: number) {
    this.#what = what;
    this.#limit = FIXED_ALLOWANCE + allowance;
  }

  spend(size: number): void {
    this.#spent += size;
    if (this.#spent > this.#limit)
      throw new MalformedImage(`the names in ${this.#what} are over the limit of ${this.#limit} bytes`, 0);
  }
}
