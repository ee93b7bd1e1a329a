import {
  type Address,
  dispatch,
  type Guest,
  type GuestTask,
  limitReached,
  none,
  uint64,
} from "@premain/phase/guest";
import { QosClass } from "../threads/records.ts";
import { Fifo } from "./fifo.ts";
import { DispatchObject } from "./object.ts";
import type { Work } from "./work.ts";

const TARGET_DEPTH_LIMIT = 256;

/** Work on its way from the queue that it was put on, through each target, to a thread. */
export interface Item {
  readonly queue: Queue;
  readonly work: Work;
  readonly barrier: boolean;
  /** A synchronous item is `waiting` until its caller may run it, or until the main thread has run it. */
  state: "asynchronous" | "waiting" | "granted" | "done";
  /** The queues that have let it through, and count it as running. */
  readonly path: Queue[];
}

export interface QueueOptions {
  readonly label: string | Uint8Array;
  readonly concurrent: boolean;
  readonly qos?: number;
  readonly relativePriority?: number;
  /** For the main and global queues, which have no target: takes each item. */
  readonly sink?: (item: Item) => void;
}

export class Queue extends DispatchObject {
  readonly label: Address;
  readonly concurrent: boolean;
  readonly qos: number;
  readonly relativePriority: number;
  readonly #sink: QueueOptions["sink"];
  readonly #specifics = new Map<bigint, { value: bigint; destructor: Address }>();
  readonly #waiting = new Fifo<Item>();
  #running = 0;
  /** Whether what is running must run alone. */
  #exclusive = false;

  constructor(guest: Guest, options: QueueOptions) {
    super(guest, "OS_dispatch_queue");
    this.label = guest.heap.allocateString(options.label);
    this.concurrent = options.concurrent;
    this.qos = options.qos ?? QosClass.unspecified;
    this.relativePriority = options.relativePriority ?? 0;
    this.#sink = options.sink;
  }

  /** This queue, and then its targets. */
  get hierarchy(): Queue[] {
    const queues: Queue[] = [];
    for (let queue: Queue | undefined = this; queue !== undefined; queue = queue.target) {
      if (queues.push(queue) > TARGET_DEPTH_LIMIT)
        limitReached(`Target queues form a cycle, or are more than ${TARGET_DEPTH_LIMIT} deep`);
    }
    return queues;
  }

  /** Whether the item keeps all others from running on this queue. */
  isExclusiveFor(item: Item): boolean {
    return !this.concurrent || (item.barrier && item.queue === this && !this.isGlobal);
  }

  submit(item: Item): void {
    if (this.#sink !== undefined) {
      this.#sink(item);
      return;
    }
    this.#waiting.push(item);
    this.wakeUp();
  }

  override wakeUp(): void {
    for (let item = this.#waiting.first; item !== undefined; item = this.#waiting.first) {
      const exclusive = this.isExclusiveFor(item);
      if (!this.isRunnable || (this.#running > 0 && (exclusive || this.#exclusive))) return;
      this.#waiting.shift();
      this.#running++;
      this.#exclusive = exclusive;
      item.path.push(this);
      this.target?.submit(item);
    }
  }

  finished(): void {
    this.#running--;
    this.wakeUp();
  }

  specific(key: bigint): bigint {
    return this.#specifics.get(key)?.value ?? 0n;
  }

  setSpecific(key: bigint, value: bigint, destructor: Address): void {
    const { guest } = this;
    const old = this.#specifics.get(key);
    if (old?.destructor)
      dispatch(guest).enqueue(dispatch(guest).globalQueue, () =>
        guest.call(old.destructor, [uint64], none, old.value),
      );
    if (value === 0n) this.#specifics.delete(key);
    else this.#specifics.set(key, { value, destructor });
  }

  // biome-ignore lint/correctness/useYield: other kinds of object call the guest here.
  protected override *dispose(): GuestTask {
    for (const key of [...this.#specifics.keys()]) this.setSpecific(key, 0n, 0);
    this.guest.heap.free(this.label);
  }
}
