import { type Address, type Guest, guestState } from "@premain/phase/guest";

const ARENA_SIZE = 4096;

/** A selector is the address of the first copy of its name that was registered. */
export class Selectors {
  readonly #guest: Guest;
  readonly #byName = new Map<string, Address>();
  readonly #names = new Map<Address, string>();
  #arena: Address = 0;
  #arenaEnd: Address = 0;

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  find(name: string): Address | undefined {
    return this.#byName.get(name);
  }

  /** `copy` is the name in memory that is never unmapped. Without one, a copy is made. */
  register(name: string, copy?: Address): Address {
    let selector = this.#byName.get(name);
    if (selector === undefined) {
      selector = copy ?? this.#store(name);
      this.#byName.set(name, selector);
    }
    return selector;
  }

  nameOf(selector: Address): string {
    if (selector === 0) return "<null selector>";
    let name = this.#names.get(selector);
    if (name === undefined) {
      name = this.#guest.memory.cString(selector);
      if (this.#byName.get(name) === selector) this.#names.set(selector, name);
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
    return address;
  }
}

export const selectors: (guest: Guest) => Selectors = guestState((guest) => new Selectors(guest));
