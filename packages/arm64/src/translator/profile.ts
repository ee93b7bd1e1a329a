import { EXECUTE, JUMP_TABLE_BITS, PAGE_COUNT, PAGE_SHIFT, PROFILE_MASK, TABLES, WRITE } from "../layout.ts";
import { Summary } from "../semantics/summary.ts";

/** Further than this, two addresses are not in one function. */
const LARGEST_FUNCTION = 1 << 17;
const MOST_TARGETS = 512;

/**
 * The guest's code, and what the interpreter has seen of it. Addresses that are 16 MiB apart share their counts and
 * slots, which can cost speed but not correctness: a region checks the pc that it is entered with.
 */
export class Profile {
  readonly #words: Uint32Array;
  readonly #entries: Uint16Array;
  readonly #permissions: Uint8Array;
  readonly #jumps: Uint32Array;
  readonly #summaries = new Map<number, Summary>();
  readonly #jumpTargets = new Map<number, number[]>();

  constructor(buffer: ArrayBuffer) {
    this.#words = new Uint32Array(buffer);
    this.#entries = new Uint16Array(buffer, TABLES.profile, (PROFILE_MASK + 4) / 2);
    this.#permissions = new Uint8Array(buffer, TABLES.permissions, PAGE_COUNT);
    this.#jumps = new Uint32Array(buffer, TABLES.jumps, 2 << JUMP_TABLE_BITS);
  }

  /** Nothing if the guest cannot execute this address, or could change it. */
  instruction(offset: number): Summary | undefined {
    if (
      offset & 3 ||
      (this.#permissions[Math.floor(offset / 2 ** PAGE_SHIFT)] & (EXECUTE | WRITE)) !== EXECUTE
    )
      return undefined;
    const word = this.#words[offset / 4] | 0;
    let summary = this.#summaries.get(word);
    if (!summary) {
      summary = new Summary(word);
      this.#summaries.set(word, summary);
    }
    return summary;
  }

  /** How often the interpreter has branched here since the last `coolDown`. */
  arrivals(offset: number): number {
    return this.#entries[index(offset)] >> 1;
  }

  coolDown(offset: number): void {
    this.#entries[index(offset)] = (this.#entries[index(offset)] & 1) | 2;
  }

  startsFunction(offset: number): boolean {
    return (this.#entries[index(offset)] & 1) === 1;
  }

  /** The nearest start of a function, at or before `offset`. */
  functionBefore(offset: number): number | undefined {
    for (let start = offset; start > offset - LARGEST_FUNCTION; start -= 4)
      if (this.startsFunction(start)) return start;
    return undefined;
  }

  slot(offset: number): number {
    return this.#entries[index(offset) + 1];
  }

  setSlot(offset: number, slot: number): void {
    this.#entries[index(offset) + 1] = slot;
  }

  /** Where the indirect jump or call at `source` has gone, as of the last `collectJumps`. */
  jumpTargets(source: number): readonly number[] {
    return this.#jumpTargets.get(source) ?? [];
  }

  /** Empties the interpreter's table of jumps, in which a later one can replace an earlier. */
  collectJumps(): void {
    const jumps = this.#jumps;
    for (let entry = 0; entry < jumps.length; entry += 2) {
      const source = jumps[entry + 1];
      if (source === 0) continue;
      jumps[entry + 1] = 0;
      const targets = this.jumpTargets(source);
      if (targets.length < MOST_TARGETS && !targets.includes(jumps[entry]))
        this.#jumpTargets.set(source, [...targets, jumps[entry]]);
    }
  }
}

function index(offset: number): number {
  return (offset & PROFILE_MASK) >> 1;
}
