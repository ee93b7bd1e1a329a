import { PAGE_COUNT, PAGE_SHIFT, PAGE_SIZE, READ, TABLES, WINDOW_BASE, WRITE } from "../layout.ts";
import { at, load } from "../wasm/memory.ts";
import type { Value } from "../wasm/value.ts";

// Translated code checks an access with one comparison, against a limit for the page that it starts in. The check may
// refuse an access that is allowed, such as one through a tagged pointer: the interpreter then repeats it exactly.

/** Limits stop this far short, so that an access of up to this size needs only its start compared. */
export const UNCHECKED_SIZE: number = 16;
const TABLE_BYTES = 2 * PAGE_COUNT * 8;

/** Whether an access may not be allowed. `excess` is its size beyond `UNCHECKED_SIZE`, and at most a page. */
export function beyondLimit(address: Value, excess: Value, writable: boolean): Value {
  const index = address
    .shr(PAGE_SHIFT - 3)
    .to("i32")
    .and(TABLE_BYTES - 8);
  return address
    .add(excess)
    .atLeast(load("i64", at(writable ? TABLES.writeLimits : TABLES.readLimits, index)));
}

export class Limits {
  readonly #permissions: Uint8Array;
  readonly #tables: [needed: number, halves: Uint32Array][];

  constructor(buffer: ArrayBuffer) {
    this.#permissions = new Uint8Array(buffer, TABLES.permissions, PAGE_COUNT);
    const ofWindow = (table: number): Uint32Array =>
      new Uint32Array(buffer, table + (WINDOW_BASE / PAGE_SIZE) * 8, 2 * PAGE_COUNT);
    this.#tables = [
      [READ, ofWindow(TABLES.readLimits)],
      [READ | WRITE, ofWindow(TABLES.writeLimits)],
    ];
    const groups = new Int32Array(buffer, TABLES.permissions, PAGE_COUNT / 4);
    for (let group = 0; group < groups.length; group++)
      if (groups[group]) this.update(4 * group, 4 * group + 4);
  }

  /** The last page never has a limit, since an address just below zero would wrap around and pass it. */
  update(firstPage: number, endPage: number): void {
    for (const [needed, halves] of this.#tables) {
      for (let page = firstPage - 1; page < Math.min(endPage, PAGE_COUNT - 1); page++) {
        const isAllowed = (this.#permissions[page] & needed) === needed;
        const pages = (this.#permissions[page + 1] & needed) === needed ? 2 : 1;
        halves[2 * page] = isAllowed ? (page + pages) * PAGE_SIZE - UNCHECKED_SIZE + 1 : 0;
        halves[2 * page + 1] = isAllowed ? WINDOW_BASE / 2 ** 32 : 0;
      }
    }
  }
}
