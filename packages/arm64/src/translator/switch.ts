import { WINDOW_BASE } from "../layout.ts";
import type { Code } from "../wasm/code.ts";
import { i32, type Value } from "../wasm/value.ts";
import type { Edge } from "./graph.ts";

const MOST_COMPARISONS = 3;
const HASH_ATTEMPTS = 24;

/** Takes the edge whose address is `target`. Falls through if there is none. */
export function writeSwitch(
  code: Code,
  target: Value,
  edges: readonly Edge[],
  take: (edge: Edge) => void,
): void {
  const compareEach = (candidates: readonly Edge[]): void => {
    for (const edge of candidates) code.when(target.eq(WINDOW_BASE + edge.offset), () => take(edge));
  };
  if (edges.length <= MOST_COMPARISONS) {
    compareEach(edges);
    return;
  }
  const bits = Math.ceil(Math.log2(edges.length)) + 2;
  const hash = (offset: number, factor: number): number => Math.imul(offset, factor) >>> (32 - bits);
  const spread = (factor: number): number => new Set(edges.map(({ offset }) => hash(offset, factor))).size;
  const factors = Array.from({ length: HASH_ATTEMPTS }, (_, attempt) =>
    Math.imul(2 * attempt + 1, 0x9e3779b1),
  );
  const spreads = factors.map(spread);
  const factor = factors[spreads.indexOf(Math.max(...spreads))];
  const buckets = [...new Set(edges.map(({ offset }) => hash(offset, factor)))];

  const index = target
    .to("i32")
    .mul(factor)
    .shr(32 - bits);
  writeCases(
    code,
    index,
    buckets.map((bucket) => [bucket]),
    (position) => compareEach(edges.filter(({ offset }) => hash(offset, factor) === buckets[position])),
  );
}

/** Runs `write` for the position of the list that has `index` in it, if any does. */
export function writeCases(
  code: Code,
  index: Value,
  cases: readonly number[][],
  write: (position: number) => void,
): void {
  if (cases.flat().length <= MOST_COMPARISONS) {
    for (const [position, values] of cases.entries()) {
      code.when(
        values.reduce((any, value) => any.or(index.eq(value)), i32(0)),
        () => write(position),
      );
    }
    return;
  }
  const [least, greatest] = [Math.min(...cases.flat()), Math.max(...cases.flat())];
  code.block((done) => {
    const labels = new Array<number>(greatest - least + 2).fill(done);
    for (const values of cases.toReversed()) {
      const label = code.open("block");
      for (const value of values) labels[value - least] = label;
    }
    code.jumpTable(index.sub(least), labels);
    for (const position of cases.keys()) {
      code.close();
      write(position);
      code.jump(done);
    }
  });
}
