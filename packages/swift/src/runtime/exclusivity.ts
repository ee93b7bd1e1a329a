// The dynamic half of Swift's rule that a variable is not accessed while it is being modified.
import {
  type Address,
  abort,
  type Exports,
  type Guest,
  type GuestThread,
  guestState,
  hex,
  hostFunction,
  none,
  ptr,
  uint,
} from "@premain/phase/guest";

const Flag = { modify: 1, tracking: 0x20 } as const;

/** Each thread's accesses in progress, by their scratch buffers. */
type Accesses = Map<Address, { readonly variable: Address; readonly modifies: boolean }>;

const accessesOf = guestState((guest) => {
  const threads = new WeakMap<GuestThread, Accesses>();
  // An initializer that a profile abandons never ends its accesses.
  guest.onAttempt((thread) => () => threads.delete(thread));
  return (): Accesses => {
    const accesses = threads.get(guest.threads.current) ?? new Map();
    threads.set(guest.threads.current, accesses);
    return accesses;
  };
});

export const watchAccesses: (guest: Guest) => void = accessesOf;

export const exclusivityFunctions: Exports = {
  swift_beginAccess: hostFunction([ptr, ptr, uint], none, (guest, variable, scratch, flags) => {
    const accesses = accessesOf(guest)();
    const modifies = (flags & Flag.modify) !== 0;
    for (const other of accesses.values()) {
      if (other.variable === variable && (modifies || other.modifies))
        abort(`Simultaneous accesses to ${hex(variable)}, but modification requires exclusive access.`);
    }
    if (flags & Flag.tracking) accesses.set(scratch, { variable, modifies });
  }),
  swift_endAccess: hostFunction([ptr], none, (guest, scratch) => void accessesOf(guest)().delete(scratch)),
};
