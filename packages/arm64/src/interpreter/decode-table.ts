import type { Code } from "../wasm/code.ts";
import { at, load } from "../wasm/memory.ts";
import type { Value } from "../wasm/value.ts";
import { HANDLER } from "./handler.ts";

/** The words that match `mask` and `bits` decode to `leaf`, a number that is not negative. */
export interface Rule {
  readonly mask: number;
  readonly bits: number;
  readonly leaf: number;
}

const ROOT_SHIFT = 21;
const ROOT_WIDTH = 11;
const MAXIMUM_WIDTH = 6;

/**
 * A decision tree on fields of the word. An entry is a leaf, or, with its sign bit set, the next field to look at:
 * its shift in bits 4 to 0, its mask in bits 10 to 5, and above those the index of its first entry.
 * The first matching rule wins, and words that match none decode to 0.
 */
export function buildDecodeTable(rules: readonly Rule[]): Int32Array {
  const entries: number[] = [];
  const built = new Map<string, number>();
  const numbers = new Map(rules.map((rule, index) => [rule, index]));

  function branch(candidates: readonly Rule[], known: number, shift: number, width: number): number {
    const first = entries.length;
    entries.length += 1 << width;
    const fieldMask = ((1 << width) - 1) << shift;
    const groups = Array.from({ length: 1 << width }, (): Rule[] => []);
    for (const rule of candidates) {
      const free = (fieldMask & ~rule.mask) >>> shift;
      // Counts down through the subsets of the free bits.
      for (let subset = free; ; subset = (subset - 1) & free) {
        groups[((rule.bits & fieldMask) >>> shift) | subset].push(rule);
        if (subset === 0) break;
      }
    }
    for (const [value, group] of groups.entries()) entries[first + value] = decide(group, known | fieldMask);
    return (1 << 31) | (first << 11) | (((1 << width) - 1) << 5) | shift;
  }

  function decide(candidates: readonly Rule[], known: number): number {
    if (candidates.length === 0) return 0;
    if ((candidates[0].mask & ~known) === 0) return candidates[0].leaf;
    const key = `${known} ${candidates.map((rule) => numbers.get(rule))}`;
    let entry = built.get(key);
    if (entry === undefined) {
      const common = candidates.reduce((all, rule) => all & rule.mask, ~known);
      entry = branch(candidates, known, ...longestRun(common || candidates[0].mask & ~known));
      built.set(key, entry);
    }
    return entry;
  }

  branch(rules, 0, ROOT_SHIFT, ROOT_WIDTH);
  return Int32Array.from(entries);
}

function longestRun(mask: number): [shift: number, width: number] {
  let starts = mask;
  let width = 1;
  for (; width < MAXIMUM_WIDTH && starts & (starts >>> 1); width++) starts &= starts >>> 1;
  return [31 - Math.clz32(starts), width];
}

export function leaf(slot: number, handler: number): number {
  return (slot << 8) | handler;
}

/** Finds the leaf for `word` in the table at `table`, and gives the call of its handler. */
export function decodeAndExecute(code: Code, table: number, word: Value, offset: Value): Value {
  const read = (index: Value): Value => load("i32", at(table, index.shl(2)));
  const entry = code.variable("i32", read(word.shr(ROOT_SHIFT)));
  code.when(entry.lt(0), () =>
    code.loop((again) => {
      code.set(entry, read(entry.bits(30, 11).add(word.shr(entry).and(entry.bits(10, 5)))));
      code.jump(again, entry.lt(0));
    }),
  );
  return code.indirect(0, HANDLER, word, offset, entry.and(255), entry.shr(8));
}
