import { HOST_CALL, PAGE_SIZE, WINDOW_BASE } from "@premain/arm64";
import { type Address, alignUp, type HostFunction, Protection } from "@premain/phase/guest";
import { limitError } from "./fault.ts";
import type { Invoker } from "./invoker.ts";
import type { Memory } from "./memory.ts";

const MAX_FUNCTIONS = 1 << 20;
const CODE_SIZE = 4 << 20;
const MAX_UNMODELLED = 1 << 18;
/** Wide enough that a read of a field, or of a vtable slot, still names its symbol. */
const UNMODELLED_STRIDE = 256;

export interface HostEntry {
  readonly name: string;
  readonly address: Address;
  readonly implementation: HostFunction;
  invoker?: Invoker;
}

/** The addresses that stand for host code: one trap word for each function, guest code, and inaccessible ranges. */
export class HostSymbols {
  /** Guest code that the host called returns here. It is the first word of the function table. */
  readonly returnAddress: Address;
  readonly #memory: Memory;
  readonly #functions: (HostEntry | undefined)[] = [undefined];
  readonly #firstOffset: number;
  readonly #codeBase: Address;
  readonly #code: { name: string; address: Address; end: Address }[] = [];
  readonly #unmodelledBase: Address;
  readonly #unmodelled: string[] = [];

  constructor(memory: Memory) {
    const executable = Protection.read | Protection.execute;
    this.#memory = memory;
    this.returnAddress = memory.map({
      size: MAX_FUNCTIONS * 4,
      protection: executable,
      name: "the shared cache",
    });
    this.#firstOffset = this.returnAddress - WINDOW_BASE;
    this.#codeBase = memory.map({ size: CODE_SIZE, protection: executable, name: "the shared cache" });
    this.#unmodelledBase = memory.map({
      size: MAX_UNMODELLED * UNMODELLED_STRIDE,
      protection: Protection.none,
      name: "the shared cache",
    });
    this.#fillWithTraps(this.returnAddress);
  }

  /** By the trap's offset in the CPU's window. */
  functionAt(offset: number): HostEntry | undefined {
    return this.#functions[(offset - this.#firstOffset) >> 2];
  }

  addFunction(name: string, implementation: HostFunction): Address {
    if (this.#functions.length === MAX_FUNCTIONS)
      throw limitError(`more than ${MAX_FUNCTIONS} host functions`);
    const address = this.returnAddress + this.#functions.length * 4;
    if (address % PAGE_SIZE === 0) this.#fillWithTraps(address);
    this.#functions.push({ name, address, implementation, invoker: undefined });
    return address;
  }

  addCode(name: string, words: readonly number[]): Address {
    const size = words.length * 4;
    let address = alignUp(this.#code.at(-1)?.end ?? this.#codeBase, 16);
    if ((address % PAGE_SIZE) + size > PAGE_SIZE) address = alignUp(address, PAGE_SIZE);
    if (size > PAGE_SIZE || address + size > this.#codeBase + CODE_SIZE)
      throw limitError(`no room for the code of ${name}`);
    this.#memory.placeCode(address, words);
    this.#code.push({ name, address, end: address + size });
    return address;
  }

  addUnmodelled(name: string): Address {
    if (this.#unmodelled.length === MAX_UNMODELLED)
      throw limitError(`more than ${MAX_UNMODELLED} unmodelled symbols`);
    return this.#unmodelledBase + (this.#unmodelled.push(name) - 1) * UNMODELLED_STRIDE;
  }

  symbolAt(address: Address): { name: string; address: Address; unmodelled: boolean } | undefined {
    const index = Math.floor((address - this.#unmodelledBase) / UNMODELLED_STRIDE);
    const name = this.#unmodelled[index];
    if (name !== undefined)
      return { name, address: this.#unmodelledBase + index * UNMODELLED_STRIDE, unmodelled: true };
    const inCode = address >= this.#codeBase && address < this.#codeBase + CODE_SIZE;
    const found = inCode
      ? this.#code.find(({ end }) => address < end)
      : this.#functions[Math.floor((address - this.returnAddress) / 4)];
    return found && { name: found.name, address: found.address, unmodelled: false };
  }

  #fillWithTraps(page: Address): void {
    this.#memory.placeCode(page, new Uint32Array(PAGE_SIZE / 4).fill(HOST_CALL));
  }
}
