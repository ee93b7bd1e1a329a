import { type Address, type Guest, type GuestThread, guestState } from "@premain/phase/guest";

/** Gives up one hold on a lock, without waking anyone. */
type Release = (guest: Guest, lock: Address) => void;

interface Hold {
  readonly thread: GuestThread;
  readonly order: number;
  readonly release: Release;
}

/** The locks and guards that threads hold, so that an abandoned initializer does not leave them taken. */
class Holds {
  readonly #guest: Guest;
  readonly #byLock = new Map<Address, Hold[]>();
  #taken = 0;

  constructor(guest: Guest) {
    this.#guest = guest;
    guest.onAttempt((thread) => {
      const before = this.#taken;
      return () => this.#releaseSince(thread, before);
    });
  }

  add(lock: Address, release: Release): void {
    const hold = { thread: this.#guest.threads.current, order: ++this.#taken, release };
    const others = this.#byLock.get(lock);
    if (others === undefined) this.#byLock.set(lock, [hold]);
    else others.push(hold);
  }

  remove(lock: Address): void {
    const held = this.#byLock.get(lock);
    if (held === undefined || held.length <= 1) {
      this.#byLock.delete(lock);
      return;
    }
    const { current } = this.#guest.threads;
    held.splice(
      held.findLastIndex(({ thread }) => thread === current),
      1,
    );
  }

  #releaseSince(thread: GuestThread, order: number): void {
    for (const [lock, held] of this.#byLock) {
      const abandoned = held.filter((hold) => hold.thread === thread && hold.order > order);
      for (const { release } of abandoned) release(this.#guest, lock);
      if (abandoned.length > 0) this.#guest.threads.wake(lock);
    }
  }
}

/** A lock's `release` must itself call `remove`, as its ordinary unlocking does. */
export const holds: (guest: Guest) => Holds = guestState((guest) => new Holds(guest));
