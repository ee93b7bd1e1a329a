import { MAXIMUM_REGION_SIZE } from "../linkage.ts";
import type { Summary } from "../semantics/summary.ts";
import { Edge, edgeTo, type Graph, Node } from "./graph.ts";
import type { Profile } from "./profile.ts";

const LARGEST_INLINED = 48;
const LINK_REGISTER = 1 << 30;

/** Follows the branches that the interpreter has taken from `root`. Each of `entries` that is reached starts a node. */
export function discover(
  profile: Profile,
  root: number,
  entries: readonly number[],
  inlines: boolean,
): Graph {
  return new Discovery(profile, root, inlines).run(entries);
}

class Discovery {
  readonly #profile: Profile;
  readonly #root: number;
  readonly #inlines: boolean;
  readonly #nodes: Node[] = [];
  /** The node that holds each instruction: by where it returns to if it is inlined, then by its distance from the root. */
  readonly #owners = new Map<number, Map<number, Node>>();
  readonly #unread: Node[] = [];
  readonly #switches: Node[] = [];
  #size = 0;

  constructor(profile: Profile, root: number, inlines: boolean) {
    this.#profile = profile;
    this.#root = root;
    this.#inlines = inlines;
  }

  run(entries: readonly number[]): Graph {
    const root = this.#nodeAt(this.#root, 0);
    for (const node of this.#unread) this.#read(node);
    for (const entry of entries) if (this.#ownersFor(0).has(entry - this.#root)) this.#nodeAt(entry, 0);
    return { root, nodes: this.#nodes, size: this.#size };
  }

  #ownersFor(returnTo: number): Map<number, Node> {
    const owners = this.#owners.get(returnTo) ?? new Map<number, Node>();
    this.#owners.set(returnTo, owners);
    return owners;
  }

  #nodeAt(offset: number, returnTo: number): Node {
    const owners = this.#ownersFor(returnTo);
    const owner = owners.get(offset - this.#root);
    if (owner?.offset === offset) return owner;
    const node = new Node(offset, returnTo, owner?.ending ?? "interpret");
    this.#nodes.push(node);
    owners.set(offset - this.#root, node);
    if (!owner) {
      this.#unread.push(node);
      return node;
    }
    node.instructions = owner.instructions.splice((offset - owner.offset) / 4);
    node.edges = owner.edges;
    owner.ending = "next";
    owner.edges = [edgeTo(node)];
    for (let moved = offset; moved < node.end; moved += 4) owners.set(moved - this.#root, node);
    return node;
  }

  #edge(offset: number, returnTo: number): Edge {
    const isKnown = this.#ownersFor(returnTo).has(offset - this.#root);
    const hasRun =
      this.#profile.arrivals(offset) > 0 && this.#profile.instruction(offset)?.isInterpreted === false;
    const belongs = isKnown || (hasRun && (returnTo !== 0 || !this.#profile.startsFunction(offset)));
    return new Edge(offset, returnTo, belongs ? this.#nodeAt(offset, returnTo) : undefined);
  }

  #read(node: Node): void {
    const owners = this.#ownersFor(node.returnTo);
    for (let offset = node.offset; this.#size < MAXIMUM_REGION_SIZE - 1; offset += 4) {
      const next = owners.get(offset - this.#root);
      if (next && next !== node) {
        node.ending = "next";
        node.edges.push(edgeTo(next));
        return;
      }
      const instruction = this.#profile.instruction(offset);
      if (!instruction || instruction.isInterpreted) return;
      // An inlined function is known to return to its caller only while it leaves x30 alone.
      if (
        node.returnTo &&
        (instruction.writesX & LINK_REGISTER ||
          (instruction.branchKind === "return" && instruction.readsX !== LINK_REGISTER))
      )
        return;
      owners.set(offset - this.#root, node);
      node.instructions.push(instruction);
      this.#size++;
      if (instruction.branchKind) {
        this.#endWithBranch(node, instruction, offset);
        return;
      }
    }
  }

  /** Making an edge can split `node`, which moves its ending and its list of edges to the second part. */
  #endWithBranch(node: Node, { branchKind, distance, isConditional }: Summary, offset: number): void {
    const { edges, returnTo } = node;
    const target = distance === undefined ? undefined : offset + distance;
    node.ending = isConditional ? "conditional" : "next";
    if (branchKind === "return") {
      if (returnTo) edges.push(this.#edge(returnTo, 0));
      else node.ending = "return";
    } else if (branchKind === "call") {
      const isInlined = target !== undefined && this.#canInline(target);
      if (!isInlined) node.ending = "call";
      edges.push(isInlined ? this.#edge(target, offset + 4) : this.#edge(offset + 4, 0));
    } else if (target !== undefined) {
      edges.push(this.#edge(target, returnTo));
      if (isConditional) edges.push(this.#edge(offset + 4, returnTo));
    } else if (returnTo) {
      node.ending = "call";
      edges.push(this.#edge(returnTo, 0));
    } else {
      const start = this.#profile.functionBefore(offset);
      const targets = this.#profile
        .jumpTargets(offset)
        .filter((to) => to !== start && this.#profile.functionBefore(to) === start);
      if (targets.length === 0) node.ending = "tailCall";
      else edges.push(edgeTo(this.#switchFor(offset, targets)));
    }
  }

  /** Jumps with a target in common share a switch, which makes one loop of a threaded interpreter. */
  #switchFor(source: number, targets: readonly number[]): Node {
    let node = this.#switches.find(({ edges }) => edges.some(({ offset }) => targets.includes(offset)));
    if (!node) {
      node = new Node(source, 0, "switch");
      this.#switches.push(node);
      this.#nodes.push(node);
    }
    for (const target of targets) {
      if (!node.edges.some(({ offset }) => offset === target)) node.edges.push(this.#edge(target, 0));
    }
    return node;
  }

  /** Small functions that call nothing, which includes the stubs through which libraries are called. */
  #canInline(start: number): boolean {
    if (!this.#inlines) return false;
    const seen = new Set<number>();
    const starts = [start];
    for (const first of starts) {
      if (this.#profile.arrivals(first) === 0) continue;
      for (let offset = first; !seen.has(offset); offset += 4) {
        const instruction = this.#profile.instruction(offset);
        if (!instruction || instruction.isInterpreted || instruction.writesX & LINK_REGISTER) return false;
        if (seen.add(offset).size > LARGEST_INLINED) return false;
        if (!instruction.branchKind) continue;
        if (instruction.distance !== undefined) starts.push(offset + instruction.distance);
        if (instruction.isConditional) starts.push(offset + 4);
        break;
      }
    }
    return seen.size > 0;
  }
}
