import { WINDOW_BASE } from "../layout.ts";
import type { Code } from "../wasm/code.ts";
import type { Value } from "../wasm/value.ts";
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

  code.block((miss) => {
    const labels = new Array<number>((1 << bits) + 1).fill(miss);
    for (const bucket of buckets.toReversed()) labels[bucket] = code.open("block");
    code.jumpTable(
      target
        .to("i32")
        .mul(factor)
        .shr(32 - bits),
      labels,
    );
    for (const bucket of buckets) {
      code.close();
      compareEach(edges.filter(({ offset }) => hash(offset, factor) === bucket));
      code.jump(miss);
    }
  });
}
