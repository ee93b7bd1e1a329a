import { PAGE_SIZE, type SharedView } from "@premain/phase/guest";
import type { OpenNode } from "../trees/node.ts";

class View {
  readonly #file: OpenNode;
  readonly #memory: Uint8Array;
  readonly #position: number;
  /** What the file held when the two were last in step. Only pages that differ from it are written. */
  readonly #baseline?: Uint8Array;

  constructor(file: OpenNode, memory: Uint8Array, position: number, writable: boolean) {
    this.#file = file;
    this.#memory = memory;
    this.#position = position;
    this.#baseline = writable ? new Uint8Array(memory.length) : undefined;
    const count = file.read(memory, position);
    this.#baseline?.set(memory.subarray(0, count));
  }

  /** A range of the file as a range of the memory. */
  #overlap(from: number, to: number): [number, number] {
    const clamp = (offset: number): number =>
      Math.min(Math.max(offset - this.#position, 0), this.#memory.length);
    return [clamp(from), clamp(to)];
  }

  writeBack(from = 0, to = Infinity): void {
    if (this.#baseline === undefined) return;
    const [start, end] = this.#overlap(from, Math.min(to, this.#file.status().size));
    for (let offset = start; offset < end; offset += PAGE_SIZE) {
      const page = this.#memory.subarray(offset, Math.min(offset + PAGE_SIZE, end));
      if (Buffer.compare(page, this.#baseline.subarray(offset, offset + page.length)) === 0) continue;
      this.#file.write(page, this.#position + offset);
      this.#baseline.set(page, offset);
    }
  }

  reload(from: number, to: number): void {
    const [start, end] = this.#overlap(from, to);
    const part = this.#memory.subarray(start, end);
    part.fill(0, this.#file.read(part, this.#position + start));
    this.#baseline?.set(part, start);
  }
}

/** Keeps shared mappings in step with their files, which go by inode number. */
export class SharedViews {
  readonly #byInode = new Map<number, Set<View>>();

  has(inode: number): boolean {
    return this.#byInode.has(inode);
  }

  add(inode: number, file: OpenNode, memory: Uint8Array, position: number, writable: boolean): SharedView {
    this.beforeRead(inode, position, position + memory.length);
    const view = new View(file, memory, position, writable);
    const views = this.#byInode.get(inode) ?? new Set();
    this.#byInode.set(inode, views.add(view));
    return {
      writeBack: () => view.writeBack(),
      release: () => {
        view.writeBack();
        if (views.delete(view) && views.size === 0) this.#byInode.delete(inode);
      },
    };
  }

  beforeRead(inode: number, from?: number, to?: number): void {
    for (const view of this.#byInode.get(inode) ?? []) view.writeBack(from, to);
  }

  afterChange(inode: number, from: number, to: number): void {
    for (const view of this.#byInode.get(inode) ?? []) view.reload(from, to);
  }

  writeAllBack(): void {
    for (const inode of this.#byInode.keys()) this.beforeRead(inode);
    this.#byInode.clear();
  }
}
