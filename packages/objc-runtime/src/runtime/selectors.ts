import type { NameTable } from "@premain/phase";
import { type Address, type Guest, guestState } from "@premain/phase/guest";
import { indexOfName, nameAt, nameCount } from "../name-table.ts";

const ARENA_SIZE = 4096;

/** A selector is the address of the first copy of its name that was registered. */
export class Selectors {
  readonly #guest: Guest;
  /** For each batch's table, the selector of each name. */
  readonly #planned = new Map<NameTable, Float64Array>();
  /** Those that were registered at run time, and planned ones that have been looked up. */
  readonly #byName = new Map<string, Address>();
  readonly #names = new Map<Address, string>();
  #arena: Address = 0;
  #arenaEnd: Address = 0;

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  /** The selectors of a batch's names. Those that are new to the process are 0, for the caller to fill in. */
  ofTable(table: NameTable): Float64Array {
    const known = this.#planned.get(table);
    if (known) return known;
    const addresses = new Float64Array(nameCount(table));
    if (this.#planned.size > 0) {
      for (let index = 0; index < addresses.length; index++)
        addresses[index] = this.find(nameAt(table, index)) ?? 0;
    } else {
      // A launch has many names, and few have been registered before it.
      for (const [name, selector] of this.#byName) {
        const index = indexOfName(table, name);
        if (index !== undefined) addresses[index] = selector;
      }
    }
    this.#planned.set(table, addresses);
    return addresses;
  }

  find(name: string): Address | undefined {
    const known = this.#byName.get(name);
    if (known !== undefined) return known;
    for (const [table, addresses] of this.#planned) {
      const index = indexOfName(table, name);
      if (index === undefined || addresses[index] === 0) continue;
      this.#byName.set(name, addresses[index]);
      return addresses[index];
    }
    return undefined;
  }

  register(name: string): Address {
    return this.find(name) ?? this.#store(name);
  }

  nameOf(selector: Address): string {
    if (selector === 0) return "<null selector>";
    let name = this.#names.get(selector);
    if (name === undefined) {
      name = this.#guest.memory.cString(selector);
      if (this.find(name) === selector) this.#names.set(selector, name);
    }
    return name;
  }

  /** Names are packed, since method caches hash a selector's lowest bits. */
  #store(name: string): Address {
    const bytes = new TextEncoder().encode(`${name}\0`);
    if (this.#arena + bytes.length > this.#arenaEnd) {
      const size = Math.max(ARENA_SIZE, bytes.length);
      this.#arena = this.#guest.heap.allocate(size);
      this.#arenaEnd = this.#arena + size;
    }
    const address = this.#arena;
    this.#guest.memory.write(address, bytes);
    this.#arena += bytes.length;
    this.#byName.set(name, address);
    return address;
  }
}

export const selectors: (guest: Guest) => Selectors = guestState((guest) => new Selectors(guest));
