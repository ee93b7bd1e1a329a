import { HOST_CALL, PAGE_SIZE, STATE, StopCode, TABLES } from "../layout.ts";
import {
  ENTER,
  FIRST_REGION_SLOT,
  HOST_SLOT,
  LEAVE,
  MAXIMUM_DEPTH,
  MAXIMUM_REGION_SIZE,
  NOTE_JUMP,
  RECORD,
  REGION,
  RESUME,
  STEP,
} from "../linkage.ts";
import { READ_FLAGS } from "../semantics/flags.ts";
import { EXACT } from "../semantics/float-exact.ts";
import { ModuleBuilder } from "../wasm/module.ts";
import { type Exports, type Memory, type Table, wasm } from "../wasm/runtime.ts";
import type { Callee } from "../wasm/value.ts";
import { defineColdCalls } from "./cold-calls.ts";
import { discover } from "./discover.ts";
import { covers, type Graph, type Node } from "./graph.ts";
import { Limits } from "./limits.ts";
import { Profile } from "./profile.ts";
import { RegionWriter } from "./region-writer.ts";
import { entryNode } from "./structure.ts";

const HELPERS = [ENTER, RESUME, STEP, LEAVE, NOTE_JUMP, RECORD, READ_FLAGS, EXACT];
const SLOT_COUNT = 1 << 16;
/** In instructions. Functions that share a module call each other most cheaply. */
const BATCH_SIZE = 3000;
/** A callee joins its caller's module once it has this share of the threshold. */
const WARM = 1 / 4;
/** A region is translated again after one hot miss for each so many of its instructions. */
const INSTRUCTIONS_PER_MISS = 3;
const ROOT_ATTEMPTS = 8;

interface Region {
  readonly root: number;
  readonly slot: number;
  readonly callee: Callee;
  readonly size: number;
  /** Every offset that its slot was set for, and those that were asked for besides its loops. */
  readonly entries: readonly number[];
  readonly extraEntries: readonly number[];
  readonly pages: ReadonlySet<number>;
  /** How often an address in it has become hot in the interpreter. */
  misses: number;
}

type Planned = [region: Region, graph: Graph, entry: Node];

/** Decides what to translate, and keeps track of what has been. */
export class Translator {
  readonly #memory: Memory;
  readonly #helpers: Exports;
  readonly #table: Table;
  readonly #state: Uint32Array;
  readonly #depthLimits: Uint16Array;
  readonly #profile: Profile;
  readonly #limits: Limits;
  /** By root. */
  readonly #regions = new Map<number, Region>();
  /** The root of the function that each hot or translated block is in. */
  readonly #roots = new Map<number, number>();
  readonly #pages = new Set<number>();
  #nextSlot = FIRST_REGION_SLOT;

  constructor(memory: Memory, interpreter: Exports) {
    this.#memory = memory;
    this.#helpers = interpreter;
    this.#table = interpreter.regions as Table;
    this.#state = new Uint32Array(memory.buffer, 0, 1024);
    this.#depthLimits = new Uint16Array(memory.buffer, TABLES.depthLimits, SLOT_COUNT);
    this.#profile = new Profile(memory.buffer);
    this.#limits = new Limits(memory.buffer);
  }

  permissionsChanged(firstPage: number, endPage: number): void {
    this.#limits.update(firstPage, endPage);
  }

  /** Drops the regions that have code in these pages. */
  invalidate(firstPage: number, endPage: number): void {
    const pages = [...this.#pages].filter((page) => page >= firstPage && page < endPage);
    if (pages.length === 0) return;
    for (const region of this.#regions.values())
      if (pages.some((page) => region.pages.has(page))) this.#retire(region);
    for (const page of pages) this.#pages.delete(page);
    this.#roots.clear();
    // One of them may be waiting for the host call that this is part of.
    this.#state[STATE.stop / 4] = StopCode.unwind;
  }

  /** The interpreter calls this when it has often arrived at `offset`. */
  translate(offset: number): void {
    const profile = this.#profile;
    profile.coolDown(offset);

    const instruction = profile.instruction(offset);
    if (instruction?.word === (HOST_CALL | 0)) profile.setSlot(offset, HOST_SLOT);
    if (!instruction || instruction.isInterpreted || profile.slot(offset) !== 0) return;

    const root = profile.startsFunction(offset)
      ? offset
      : (this.#roots.get(offset) ?? this.#findRoot(offset));
    this.#roots.set(offset, root);
    const old = this.#regions.get(root);
    if (old && ++old.misses * INSTRUCTIONS_PER_MISS < old.size) return;
    profile.collectJumps();
    let extraEntries = old?.extraEntries ?? [];
    let graph = this.#discover(root, extraEntries);
    if (!covers(graph, offset)) {
      this.#roots.set(offset, offset);
      return;
    }
    if (old && graph.size === old.size) {
      // Nothing new has run, so the interpreter keeps starting here for want of a way back in.
      extraEntries = [...extraEntries, offset];
      graph = this.#discover(root, extraEntries);
    }
    this.#compile(this.#planBatch(graph, extraEntries));
  }

  get #tracesCalls(): boolean {
    return this.#state[STATE.nextRecord / 4] !== 0;
  }

  #discover(root: number, entries: readonly number[] = []): Graph {
    return discover(this.#profile, root, entries, !this.#tracesCalls);
  }

  /** The root of the code just before `offset`, or else the first executed address after that code that leads there. */
  #findRoot(offset: number): number {
    const start = this.#profile.functionBefore(offset) ?? offset;
    let first = offset;
    while (first > start && !this.#roots.has(first)) first -= 4;
    const neighbour = this.#regions.get(this.#roots.get(first) ?? first);
    if (neighbour && neighbour.size < MAXIMUM_REGION_SIZE - 1) return neighbour.root;
    this.#profile.collectJumps();
    const tried: Graph[] = [];
    for (let root = first; root < offset && tried.length < ROOT_ATTEMPTS; root += 4) {
      if (
        this.#profile.arrivals(root) === 0 ||
        this.#roots.has(root) ||
        tried.some((graph) => covers(graph, root))
      )
        continue;
      const graph = this.#discover(root);
      if (covers(graph, offset)) return root;
      tried.push(graph);
    }
    return offset;
  }

  #planBatch(first: Graph, extraEntries: readonly number[]): Planned[] {
    if (this.#nextSlot + BATCH_SIZE >= SLOT_COUNT) return [];
    const batch = [this.#plan(first, extraEntries)];
    let size = first.size;
    for (const [, graph] of batch) {
      for (const callee of this.#calleesOf(graph)) {
        const isWarm = this.#profile.arrivals(callee) >= this.#state[STATE.threshold / 4] * WARM;
        if (size >= BATCH_SIZE || !isWarm || this.#profile.slot(callee) !== 0) continue;
        if (this.#profile.instruction(callee)?.isInterpreted !== false) continue;
        const planned = this.#plan(this.#discover(callee), []);
        size += planned[1].size;
        batch.push(planned);
      }
    }
    return batch;
  }

  #plan(graph: Graph, extraEntries: readonly number[]): Planned {
    const root = graph.root.offset;
    const old = this.#regions.get(root);
    if (old) this.#retire(old);
    const entry = entryNode(graph, extraEntries);
    const entries = entry.edges.flatMap((edge) =>
      edge.target?.ending === "switch" ? edge.target.edges.filter(({ target }) => target) : [edge],
    );
    const slot = this.#nextSlot++;
    const pages = new Set<number>();
    for (const node of graph.nodes) {
      if (node.returnTo === 0) {
        this.#roots.set(node.offset, root);
        this.#profile.coolDown(node.offset);
      }
      for (let page = Math.floor(node.offset / PAGE_SIZE); page * PAGE_SIZE < node.end; page++)
        pages.add(page);
    }
    const callee = { ...REGION, name: `region_${root.toString(16)}_${slot}` };
    const region = {
      root,
      slot,
      callee,
      size: graph.size,
      entries: entries.map(({ offset }) => offset),
      extraEntries,
      pages,
      misses: 0,
    };
    this.#regions.set(root, region);
    this.#depthLimits[slot] = MAXIMUM_DEPTH;
    for (const page of pages) this.#pages.add(page);
    for (const offset of region.entries) this.#profile.setSlot(offset, slot);
    return [region, graph, entry];
  }

  #retire(region: Region): void {
    this.#regions.delete(region.root);
    this.#depthLimits[region.slot] = 0;
    // Lets its module be collected.
    this.#table.set(region.slot, this.#helpers[STEP.name]);
    for (const offset of region.entries)
      if (this.#profile.slot(offset) === region.slot) this.#profile.setSlot(offset, 0);
  }

  #likelyTarget(source: number): number | undefined {
    const targets = this.#profile
      .jumpTargets(source)
      .filter((target) => this.#profile.arrivals(target) > 1 || this.#profile.slot(target) !== 0);
    return targets.length === 1 ? targets[0] : undefined;
  }

  /** Where a region's calls and tail calls go, as far as that is known. */
  #calleesOf({ nodes }: Graph): number[] {
    return nodes.flatMap((node) => {
      if (node.ending !== "call" && node.ending !== "tailCall")
        return node.edges.filter(({ target }) => !target).map(({ offset }) => offset);
      const last = node.instructions[node.instructions.length - 1];
      if (last.distance !== undefined) return node.end - 4 + last.distance;
      return this.#likelyTarget(node.end - 4) ?? [];
    });
  }

  #compile(batch: readonly Planned[]): void {
    if (batch.length === 0) return;
    const env: Exports = { memory: this.#memory };
    for (const { name } of HELPERS) env[name] = this.#helpers[name];
    const imports = [...HELPERS];
    const callable = new Map(batch.map(([{ root, callee }]) => [root, callee]));
    for (const offset of batch.flatMap(([, graph]) => this.#calleesOf(graph))) {
      const region = this.#regions.get(offset);
      if (!region || callable.has(offset)) continue;
      callable.set(offset, region.callee);
      imports.push(region.callee);
      env[region.callee.name] = this.#table.get(region.slot);
    }
    const module = new ModuleBuilder(imports);
    defineColdCalls(module);
    for (const [{ slot, callee }, graph, entry] of batch) {
      const surroundings = {
        slot,
        tracesCalls: this.#tracesCalls,
        calleeAt: (offset: number): Callee | undefined => callable.get(offset),
        likelyTarget: (source: number): number | undefined => this.#likelyTarget(source),
      };
      module.define(callee, (code) => new RegionWriter(code, graph, entry, surroundings).write());
      module.export(callee);
    }
    const { exports } = new wasm.Instance(new wasm.Module(module.finish()), { env });
    if (this.#table.length < this.#nextSlot) this.#table.grow(this.#nextSlot);
    for (const [{ slot, callee }] of batch) this.#table.set(slot, exports[callee.name]);
  }
}
