import type { Summary } from "../semantics/summary.ts";

/**
 * How a node ends. A `switch` has no instructions and an edge for each known target of some indirect jumps,
 * and a `dispatch` is the single header that structuring gives to a loop with several entries.
 */
export type Ending =
  "next" | "conditional" | "call" | "return" | "tailCall" | "interpret" | "entry" | "switch" | "dispatch";

export class Node {
  readonly offset: number;
  /** Where an inlined function returns to. Zero outside one. */
  readonly returnTo: number;
  instructions: Summary[] = [];
  ending: Ending;
  /** For a conditional, the taken edge and then the other. */
  edges: Edge[] = [];
  /** The position in the structured order. */
  order = 0;
  predecessors = 0;
  /** What is read before it is written, from here on. */
  liveX = 0;
  liveV = 0;
  liveFlags = false;
  /** The most instructions that can run from here before the fuel is next checked. */
  longestPath = 0;

  constructor(offset: number, returnTo: number, ending: Ending) {
    this.offset = offset;
    this.returnTo = returnTo;
    this.ending = ending;
  }

  /** The offset after its last instruction. */
  get end(): number {
    return this.offset + 4 * this.instructions.length;
  }
}

export class Edge {
  readonly offset: number;
  readonly returnTo: number;
  /** Nothing if the edge leaves the region. */
  readonly target: Node | undefined;
  /** The target, or the dispatch node that leads to it. */
  via: Node | undefined;
  /** For an edge from a dispatch node, the targets that it leads to. */
  readonly cases: Node[] = [];

  constructor(offset: number, returnTo: number, target: Node | undefined) {
    this.offset = offset;
    this.returnTo = returnTo;
    this.target = target;
    this.via = target;
  }
}

export function edgeTo(node: Node): Edge {
  return new Edge(node.offset, node.returnTo, node);
}

/** The executed part of one guest function. */
export interface Graph {
  readonly root: Node;
  readonly nodes: readonly Node[];
  /** In instructions. */
  readonly size: number;
}

export function covers({ nodes }: Graph, offset: number): boolean {
  return nodes.some((node) => node.returnTo === 0 && offset >= node.offset && offset < node.end);
}
