import { HOST_CALL, STATE, StopCode } from "../layout.ts";
import { HOST_SLOT } from "../linkage.ts";
import type { Exports, Memory } from "../wasm/runtime.ts";
import { compile, type Planned } from "./compile.ts";
import { discover, isFull } from "./discover.ts";
import { calleesOf, covers, type Graph } from "./graph.ts";
import { Limits } from "./limits.ts";
import { Profile } from "./profile.ts";
import { Regions } from "./regions.ts";
import { entryNode } from "./structure.ts";

/** In instructions. Functions that share a module call each other most cheaply. */
const BATCH_SIZE = 3000;
/**
 * A region is translated again after one miss for each so many of its instructions,
 * which is about when the interpreter has spent as long as the translation will take.
 */
const INSTRUCTIONS_PER_MISS = 5;
const ROOT_ATTEMPTS = 8;

/** Decides what to translate, and when. */
export class Translator {
  readonly #environment: Exports;
  readonly #state: DataView;
  readonly #profile: Profile;
  readonly #limits: Limits;
  readonly #regions: Regions;
  /** The root of the function that each hot or translated block is in. */
  readonly #roots = new Map<number, number>();
  readonly #waiting = new Set<number>();

  constructor(memory: Memory, interpreter: Exports) {
    this.#environment = { ...interpreter, memory };
    this.#state = new DataView(memory.buffer);
    this.#profile = new Profile(memory.buffer);
    this.#limits = new Limits(memory.buffer);
    this.#regions = new Regions(memory.buffer, interpreter, this.#profile);
  }

  permissionsChanged(firstPage: number, endPage: number): void {
    this.#limits.update(firstPage, endPage);
  }

  /** Drops the regions that have code in these pages. */
  invalidate(firstPage: number, endPage: number): void {
    if (!this.#regions.retireIn(firstPage, endPage)) return;
    this.#roots.clear();
    // One of them may be waiting for the host call that this is part of.
    this.#state.setUint32(STATE.stop, StopCode.unwind, true);
  }

  /** The interpreter calls this when it has often arrived at `offset`. */
  translate(offset: number): void {
    const profile = this.#profile;
    profile.coolDown(offset);
    if (profile.instruction(offset)?.word === (HOST_CALL | 0)) profile.setSlot(offset, HOST_SLOT);
    // A module costs as much as a small function, so hot addresses wait together until one of them is hot again.
    if (!this.#waiting.delete(offset)) {
      this.#waiting.add(offset);
      return;
    }
    const batch: Planned[] = [];
    for (const hot of [offset, ...this.#waiting]) if (this.#canStartAt(hot)) this.#consider(hot, batch);
    this.#waiting.clear();
    this.#addWarmCallees(batch);
    if (batch.length > 0) compile(batch, this.#regions, this.#environment, this.#tracesCalls);
  }

  /** Plans a translation of the function that `offset` is in, if one is due. */
  #consider(offset: number, batch: Planned[]): void {
    const profile = this.#profile;
    const root = profile.startsFunction(offset)
      ? offset
      : (this.#roots.get(offset) ?? this.#findRoot(offset));
    this.#roots.set(offset, root);
    const old = this.#regions.at(root);
    if (batch.some(({ region }) => region === old)) return;
    if (old && ++old.misses * INSTRUCTIONS_PER_MISS < old.size) return;
    if (batch.length === 0) profile.collectJumps();
    const extraEntries = old?.extraEntries ?? [];
    const graph = this.#discover(root, extraEntries);
    if (!covers(graph, offset)) this.#roots.set(offset, offset);
    else if (graph.size !== old?.size) batch.push(this.#plan(graph, extraEntries));
    else {
      // Nothing new has run, so the interpreter keeps coming here for want of a way back in.
      const entries = [...extraEntries, offset];
      batch.push(this.#plan(this.#discover(root, entries), entries));
    }
  }

  get #tracesCalls(): boolean {
    return this.#state.getUint32(STATE.nextRecord, true) !== 0;
  }

  #canStartAt(offset: number): boolean {
    return this.#profile.canTranslate(offset) && this.#profile.slot(offset) === 0 && !this.#regions.isFull;
  }

  #discover(root: number, entries: readonly number[] = []): Graph {
    return discover(this.#profile, root, entries, !this.#tracesCalls);
  }

  /** The root of the code just before `offset`, or else the first executed address after that code that leads there. */
  #findRoot(offset: number): number {
    const start = this.#profile.functionBefore(offset) ?? offset;
    let first = offset;
    while (first > start && !this.#roots.has(first)) first -= 4;
    const neighbour = this.#regions.at(this.#roots.get(first) ?? first);
    if (neighbour && !isFull(neighbour.size)) return neighbour.root;
    this.#profile.collectJumps();
    const tried: Graph[] = [];
    for (let root = first; root < offset && tried.length < ROOT_ATTEMPTS; root += 4) {
      const isNew = this.#profile.hasRun(root) && !this.#roots.has(root);
      if (!isNew || tried.some((graph) => covers(graph, root))) continue;
      const graph = this.#discover(root);
      if (covers(graph, offset)) return root;
      tried.push(graph);
    }
    return offset;
  }

  #addWarmCallees(batch: Planned[]): void {
    let size = 0;
    for (const { graph } of batch) {
      size += graph.size;
      for (const callee of calleesOf(graph)) {
        const isDue = this.#profile.isWarm(callee) && this.#canStartAt(callee) && !this.#regions.at(callee);
        if (isDue && size < BATCH_SIZE) batch.push(this.#plan(this.#discover(callee), []));
      }
    }
  }

  #plan(graph: Graph, extraEntries: readonly number[]): Planned {
    for (const { offset, returnTo } of graph.nodes) {
      if (returnTo) continue;
      this.#roots.set(offset, graph.root.offset);
      this.#profile.coolDown(offset);
    }
    const entry = entryNode(graph, extraEntries);
    return { region: this.#regions.add(graph, entry, extraEntries), graph, entry };
  }
}
