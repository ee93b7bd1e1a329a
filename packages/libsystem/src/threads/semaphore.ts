import type { Guest, GuestTask } from "@premain/phase/guest";

/** Of each kind that has no memory of the guest's to bound it. */
export const SEMAPHORE_LIMIT = 65536;

/** A counting semaphore. A signal goes straight to the oldest waiter, so a later one cannot take it. */
export class Semaphore {
  readonly #guest: Guest;
  value: number;

  constructor(guest: Guest, value: number) {
    this.#guest = guest;
    this.value = value;
  }

  /** Says whether a thread woke. */
  signal(): boolean {
    const woke = this.#guest.threads.wake(this, 1) > 0;
    if (!woke) this.value++;
    return woke;
  }

  tryWait(): boolean {
    if (this.value === 0) return false;
    this.value--;
    return true;
  }

  *wait(caller: string, deadline?: number): GuestTask<boolean> {
    if (this.tryWait()) return true;
    if (deadline !== undefined && deadline <= this.#guest.clock.now()) return false;
    return yield* this.#guest.threads.wait(this, caller, deadline);
  }
}
