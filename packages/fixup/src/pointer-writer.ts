import { type Address, type GuestMemory, PAGE_SIZE } from "@premain/phase/guest";

const TWO_32 = 2 ** 32;

/** Writes an image's pointers with one permission check for each page, and dirties no other page. */
export class PointerWriter {
  readonly #memory: GuestMemory;
  readonly #base: Address;
  #view: DataView = new DataView(new ArrayBuffer(0));
  /** The image offset at which `#view` starts. */
  #start = 0;

  constructor(memory: GuestMemory, base: Address) {
    this.#memory = memory;
    this.#base = base;
  }

  /** Makes the pointer at `at[i]` the address of offset `to[i]`. */
  rebase(at: Uint32Array, to: Uint32Array): void {
    const low = this.#base % TWO_32;
    const high = Math.floor(this.#base / TWO_32);
    for (let row = 0; row < at.length; row++) {
      const sum = low + to[row];
      this.#write(at[row], sum | 0, sum < TWO_32 ? high : high + 1);
    }
  }

  /** Makes the pointer at `at[i]` the two words of `values` for target `to[i]`. */
  bind(at: Uint32Array, to: Uint32Array, values: Int32Array): void {
    for (let row = 0; row < at.length; row++)
      this.#write(at[row], values[2 * to[row]], values[2 * to[row] + 1]);
  }

  #write(offset: number, low: number, high: number): void {
    if (offset < this.#start || offset + 8 > this.#start + this.#view.byteLength) this.#moveTo(offset);
    this.#view.setInt32(offset - this.#start, low, true);
    this.#view.setInt32(offset - this.#start + 4, high, true);
  }

  #moveTo(offset: number): void {
    this.#start = offset - (offset % PAGE_SIZE);
    // An unaligned pointer can reach into the next page.
    const bytes = this.#memory.writable(
      this.#base + this.#start,
      Math.max(PAGE_SIZE, offset + 8 - this.#start),
    );
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}
