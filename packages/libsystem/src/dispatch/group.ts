import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  long,
  none,
  ptr,
  uint64,
} from "@premain/phase/guest";
import { Kern } from "../system/kern-return.ts";
import { Semaphore } from "../threads/semaphore.ts";
import { DispatchObject, dispatchBug, objectAt } from "./object.ts";
import type { Queue } from "./queue.ts";
import { dispatchRuntime } from "./runtime.ts";
import { deadlineOf } from "./time.ts";
import { followedBy, kept, type Work, withWork } from "./work.ts";

export class Group extends DispatchObject {
  #entered = 0;
  #notifications: [Queue, Work][] = [];

  constructor(guest: Guest) {
    super(guest, "OS_dispatch_group");
  }

  enter(): void {
    if (this.#entered++ === 0) this.retain();
  }

  *leave(): GuestTask {
    if (this.#entered === 0) dispatchBug("Unbalanced call to dispatch_group_leave()");
    if (--this.#entered > 0) return;
    this.#notifyAll();
    this.guest.threads.wake(this);
    yield* this.release();
  }

  *notify(queue: Address, work: Work): GuestTask {
    const runtime = dispatchRuntime(this.guest);
    const target = runtime.queueAt(queue);
    const held = runtime.holding(target, yield* kept(this.guest, work));
    this.#notifications.push([target, held]);
    if (this.#entered === 0) this.#notifyAll();
  }

  *wait(time: bigint, caller: string): GuestTask<number> {
    const { guest } = this;
    if (this.#entered === 0) return 0;
    return (yield* guest.threads.wait(this, caller, deadlineOf(guest, time))) ? 0 : Kern.timedOut;
  }

  #notifyAll(): void {
    for (const [queue, work] of this.#notifications.splice(0)) dispatchRuntime(this.guest).async(queue, work);
  }
}

class DispatchSemaphore extends DispatchObject {
  readonly semaphore: Semaphore;
  readonly #initial: number;

  constructor(guest: Guest, value: number) {
    super(guest, "OS_dispatch_semaphore");
    this.semaphore = new Semaphore(guest, value);
    this.#initial = value;
  }

  protected override *dispose(): GuestTask {
    if (this.semaphore.value < this.#initial) dispatchBug("Semaphore object deallocated while in use");
    yield* super.dispose();
  }
}

function* groupAsync(guest: Guest, work: Work, groupAt: Address, queue: Address): GuestTask {
  const runtime = dispatchRuntime(guest);
  const group = objectAt(guest, groupAt, Group);
  const own = yield* kept(guest, work);
  group.enter();
  runtime.async(
    runtime.queueAt(queue),
    followedBy(own, () => group.leave()),
  );
}

export const groupHeader: Exports = {
  dispatch_group_create: hostFunction([], ptr, (guest) => new Group(guest).address),
  dispatch_group_enter: hostFunction([ptr], none, (guest, group) => objectAt(guest, group, Group).enter()),
  dispatch_group_leave: hostFunction([ptr], none, (guest, group) => objectAt(guest, group, Group).leave()),
  dispatch_group_wait: hostFunction([ptr, uint64], long, (guest, group, time) =>
    objectAt(guest, group, Group).wait(time, "dispatch_group_wait"),
  ),
  ...withWork("dispatch_group_async", [ptr, ptr], none, groupAsync),
  ...withWork("dispatch_group_notify", [ptr, ptr], none, (guest, work, group, queue) =>
    objectAt(guest, group, Group).notify(queue, work),
  ),
};

export const semaphoreHeader: Exports = {
  dispatch_semaphore_create: hostFunction([long], ptr, (guest, value) =>
    value < 0 ? 0 : new DispatchSemaphore(guest, value).address,
  ),
  dispatch_semaphore_signal: hostFunction([ptr], long, (guest, address) =>
    Number(objectAt(guest, address, DispatchSemaphore).semaphore.signal()),
  ),
  dispatch_semaphore_wait: hostFunction([ptr, uint64], long, function* (guest, address, time) {
    const { semaphore } = objectAt(guest, address, DispatchSemaphore);
    return (yield* semaphore.wait("dispatch_semaphore_wait", deadlineOf(guest, time))) ? 0 : Kern.timedOut;
  }),
};
