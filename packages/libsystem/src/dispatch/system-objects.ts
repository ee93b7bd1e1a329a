import {
  type Address,
  type Guest,
  type GuestTask,
  guestState,
  type ObjectHooks,
  type SystemObjectClass,
  type SystemObjects,
} from "@premain/phase/guest";

const CLASS_SIZE = 256;

/** The `isa` of blocks and dispatch objects: empty space until libobjc, if it is loaded, builds a class there. */
class SystemClasses implements SystemObjects {
  readonly #guest: Guest;
  readonly #addresses = new Map<SystemObjectClass, Address>();
  hooks: ObjectHooks | undefined;

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  useHooks(hooks: ObjectHooks): void {
    this.hooks = hooks;
    for (const [name, address] of [...this.#addresses]) hooks.placeClass(name, address);
  }

  addressOf(name: SystemObjectClass): Address {
    let address = this.#addresses.get(name);
    if (address === undefined) {
      address = this.#guest.heap.allocate(CLASS_SIZE);
      this.#addresses.set(name, address);
      this.hooks?.placeClass(name, address);
    }
    return address;
  }

  /** Frees a block or a dispatch object, after its weak references and associated objects. */
  *free(object: Address): GuestTask {
    if (this.hooks !== undefined) yield* this.hooks.destruct(object);
    this.#guest.heap.free(object);
  }
}

export const systemClasses: (guest: Guest) => SystemClasses = guestState((guest) => new SystemClasses(guest));
