import { PAGE_SIZE, TABLES } from "../layout.ts";
import { FIRST_REGION_SLOT, MAXIMUM_DEPTH, REGION, STEP } from "../linkage.ts";
import type { Exports, Table } from "../wasm/runtime.ts";
import type { Callee } from "../wasm/value.ts";
import type { Graph, Node } from "./graph.ts";
import type { Profile } from "./profile.ts";

const SLOT_COUNT = 1 << 16;
/** Going through patches this often costs about as much as translating one instruction of their region again. */
const CREDIT_PER_INSTRUCTION = 3000;

/** One translation of one function. */
export interface Region {
  readonly root: number;
  readonly slot: number;
  readonly callee: Callee;
  /** In instructions. */
  readonly size: number;
  /** Every offset at which it can be entered. */
  readonly entries: readonly number[];
  readonly pages: ReadonlySet<number>;
  /** For a patch, the region that it adds a path to. */
  readonly patched: Region | undefined;
  readonly patches: Region[];
}

/** The regions in use, and the tables through which running code finds them. */
export class Regions {
  readonly #profile: Profile;
  readonly #table: Table;
  readonly #interpreterStep: unknown;
  readonly #depthLimits: Uint16Array;
  readonly #credits: Int32Array;
  readonly #byRoot = new Map<number, Region>();
  readonly #pages = new Set<number>();
  #nextSlot = FIRST_REGION_SLOT;

  constructor(buffer: ArrayBuffer, interpreter: Exports, profile: Profile) {
    this.#profile = profile;
    this.#table = interpreter.regions as Table;
    this.#interpreterStep = interpreter[STEP.name];
    this.#depthLimits = new Uint16Array(buffer, TABLES.depthLimits, SLOT_COUNT);
    this.#credits = new Int32Array(buffer, TABLES.credits, SLOT_COUNT);
  }

  /** Slots are not reused, since other regions may still call a retired one. */
  get isFull(): boolean {
    return this.#nextSlot === SLOT_COUNT;
  }

  at(root: number): Region | undefined {
    return this.#byRoot.get(root);
  }

  /** Replaces any region with the same root. Its function must be installed before the guest runs again. */
  add(graph: Graph, entry: Node, patched: Region | undefined): Region {
    const root = graph.root.offset;
    const old = this.at(root);
    if (old) this.#retire(old);
    const slot = this.#nextSlot++;
    const entries = entry.edges
      .flatMap((edge) =>
        edge.target?.ending === "switch" ? edge.target.edges.filter(({ target }) => target) : edge,
      )
      .map(({ offset }) => offset);
    const pages = new Set<number>();
    for (const { offset, end } of graph.nodes) {
      for (let page = Math.floor(offset / PAGE_SIZE); page * PAGE_SIZE < end; page++) pages.add(page);
    }
    const callee = { ...REGION, name: `region_${root.toString(16)}_${slot}` };
    const region = { root, slot, callee, size: graph.size, entries, pages, patched, patches: [] };
    patched?.patches.push(region);

    this.renewCredit(region);
    this.#byRoot.set(root, region);
    this.#depthLimits[slot] = MAXIMUM_DEPTH;
    if (slot >= this.#table.length) this.#table.grow(slot);
    for (const page of pages) this.#pages.add(page);
    for (const offset of entries) this.#profile.setSlot(offset, slot);
    return region;
  }

  /** Says whether a region's patches have used up their credit, and if so gives them more. */
  renewCredit({ slot, size }: Region): boolean {
    if (this.#credits[slot] > 0) return false;
    this.#credits[slot] = size * CREDIT_PER_INSTRUCTION;
    return true;
  }

  install({ slot }: Region, compiled: unknown): void {
    this.#table.set(slot, compiled);
  }

  installed({ slot }: Region): unknown {
    return this.#table.get(slot);
  }

  /** Retires the regions that have code in these pages, and says whether there may have been any. */
  retireIn(firstPage: number, endPage: number): boolean {
    const pages = [...this.#pages].filter((page) => page >= firstPage && page < endPage);
    if (pages.length === 0) return false;
    for (const region of this.#byRoot.values()) {
      if (pages.some((page) => region.pages.has(page))) this.#retire(region);
    }
    for (const page of pages) this.#pages.delete(page);
    return true;
  }

  #retire(region: Region): void {
    for (const patch of region.patches) this.#retire(patch);
    if (this.at(region.root) === region) this.#byRoot.delete(region.root);
    this.#depthLimits[region.slot] = 0;
    // Lets its module be collected.
    this.install(region, this.#interpreterStep);
    for (const offset of region.entries) {
      if (this.#profile.slot(offset) === region.slot) this.#profile.setSlot(offset, 0);
    }
  }
}
