import { PAGE_SIZE, WINDOW_BASE, WINDOW_SIZE } from "@premain/arm64";
import { type Address, abort, alignUp, type GuestMemory, type Heap, Protection } from "@premain/phase/guest";
import { hex, limitReached } from "./fault.ts";

const QUANTUM = 16;
/** Sizes up to this are rounded to the quantum; larger ones to a quarter of their power of two. */
const LARGEST_TINY = 1024;
/** A larger block is a mapping of its own, given back when it is freed. */
const LARGEST_POOLED = 1 << 20;
const SLAB_SIZE = 4 * PAGE_SIZE;

/** A mapping that holds blocks of one size. */
interface Slab {
  readonly base: Address;
  readonly blockSize: number;
  readonly live: Uint8Array;
  /** Where its free blocks go. A large block has none. */
  readonly pool?: number[];
}

const encoder = new TextEncoder();

function blockSizeFor(size: number, alignment: number): number {
  // In a page-aligned slab, a block whose size is a power of two is aligned to that size.
  if (alignment > QUANTUM) return 2 ** Math.ceil(Math.log2(Math.max(size, alignment)));
  if (size <= LARGEST_TINY) return size === 0 ? QUANTUM : (size + QUANTUM - 1) & -QUANTUM;
  const step = 1 << (29 - Math.clz32(size - 1));
  return (size + step - 1) & -step;
}

/** Segregated free lists, all kept on the host. */
export class SlabHeap implements Heap {
  readonly #memory: GuestMemory;
  /** Free blocks by size, as offsets. Both are in quanta, which keeps them small integers. */
  readonly #pools: (number[] | undefined)[] = new Array(LARGEST_POOLED / QUANTUM + 1);
  readonly #slabs: (Slab | undefined)[] = [undefined];
  readonly #freeSlabs: number[] = [];
  readonly #slabOfPage = new Uint32Array(WINDOW_SIZE / PAGE_SIZE);

  constructor(memory: GuestMemory) {
    this.#memory = memory;
  }

  tryAllocate(size: number, alignment: number = QUANTUM): Address {
    if (!(size >= 0)) return 0;
    if (size > LARGEST_POOLED || alignment > PAGE_SIZE) return this.#allocateLarge(size, alignment);
    const blockSize = blockSizeFor(size, alignment);
    const quanta = this.#pools[blockSize / QUANTUM]?.pop() ?? this.#refill(blockSize);
    if (quanta === undefined) return 0;
    const address = WINDOW_BASE + quanta * QUANTUM;
    const slab = this.#slabAt(address) as Slab;
    slab.live[(address - slab.base) / blockSize] = 1;
    return address;
  }

  allocate(size: number): Address {
    const address = this.tryAllocate(size);
    if (address === 0) throw limitReached(`the guest's 4 GiB of memory has no room for ${size} more bytes`);
    // A large block is a fresh mapping, and so already zero.
    if (size <= LARGEST_POOLED) this.#memory.fill(address, 0, size);
    return address;
  }

  allocateString(text: string | Uint8Array): Address {
    const bytes = typeof text === "string" ? encoder.encode(text) : text;
    const address = this.allocate(bytes.length + 1);
    this.#memory.write(address, bytes);
    return address;
  }

  free(address: Address): void {
    if (address === 0) return;
    const slab = this.#slabAt(address);
    const index = slab ? (address - slab.base) / slab.blockSize : 0;
    if (!slab?.live[index])
      abort(`malloc: *** error for object ${hex(address)}: pointer being freed was not allocated`);
    slab.live[index] = 0;
    if (slab.pool) {
      slab.pool.push((address - WINDOW_BASE) / QUANTUM);
      return;
    }
    const page = (address - WINDOW_BASE) / PAGE_SIZE;
    this.#slabs[this.#slabOfPage[page]] = undefined;
    this.#freeSlabs.push(this.#slabOfPage[page]);
    this.#slabOfPage[page] = 0;
    this.#memory.unmap(address, slab.blockSize);
  }

  sizeOf(address: Address): number {
    const slab = this.#slabAt(address);
    return slab?.live[(address - slab.base) / slab.blockSize] ? slab.blockSize : 0;
  }

  #slabAt(address: Address): Slab | undefined {
    return this.#slabs[this.#slabOfPage[Math.floor((address - WINDOW_BASE) / PAGE_SIZE)] ?? 0];
  }

  #record(slab: Slab, pages: number): void {
    const index = this.#freeSlabs.pop() ?? this.#slabs.length;
    this.#slabs[index] = slab;
    const first = (slab.base - WINDOW_BASE) / PAGE_SIZE;
    this.#slabOfPage.fill(index, first, first + pages);
  }

  /** Adds a slab to a pool, and takes its first block. */
  #refill(blockSize: number): number | undefined {
    const count = Math.ceil((blockSize <= 64 ? PAGE_SIZE : SLAB_SIZE) / blockSize);
    const size = alignUp(count * blockSize, PAGE_SIZE);
    const base = this.#memory.map({ size, protection: Protection.readWrite, name: "the heap" });
    if (base === 0) return undefined;
    const pool = this.#pools[blockSize / QUANTUM] ?? [];
    this.#pools[blockSize / QUANTUM] = pool;
    this.#record({ base, blockSize, live: new Uint8Array(count), pool }, size / PAGE_SIZE);
    for (let index = count - 1; index >= 0; index--)
      pool.push((base - WINDOW_BASE + index * blockSize) / QUANTUM);
    return pool.pop();
  }

  #allocateLarge(size: number, alignment: number): Address {
    const blockSize = alignUp(Math.max(size, 1), PAGE_SIZE);
    const slack = Math.max(alignment - PAGE_SIZE, 0);
    const start = this.#memory.map({
      size: blockSize + slack,
      protection: Protection.readWrite,
      name: "the heap",
    });
    if (start === 0) return 0;
    const base = alignUp(start, alignment);
    this.#memory.unmap(start, base - start);
    this.#memory.unmap(base + blockSize, slack - (base - start));
    this.#record({ base, blockSize, live: Uint8Array.of(1) }, 1);
    return base;
  }
}
