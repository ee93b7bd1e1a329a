import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  int,
  long,
  none,
  ptr,
  sizeT,
  uint64,
} from "@premain/phase/guest";
import { isValidQos } from "../threads/records.ts";
import { blockRuntime } from "./blocks.ts";
import { Group } from "./group.ts";
import { dispatchBug } from "./object.ts";
import { blockWork, kept, releaseWork, type Work } from "./work.ts";

const DISPATCH_BLOCK_BARRIER = 1;
const FLAG_LIMIT = 0x100;

/** A block that `dispatch_block_create` made. */
interface WorkItem {
  readonly barrier: boolean;
  /** Left when the block first finishes. */
  readonly group: Group;
  cancelled: boolean;
  performed: boolean;
}

const workItems = guestState(() => new Map<Address, WorkItem>());

export function isBarrier(guest: Guest, { block }: Work): boolean {
  return block !== undefined && workItems(guest).get(block)?.barrier === true;
}

function itemAt(guest: Guest, block: Address, caller: string): WorkItem {
  return workItems(guest).get(block) ?? dispatchBug(`Invalid block object passed to ${caller}()`);
}

function* create(guest: Guest, flags: number, original: Address): GuestTask<Address> {
  if (flags >= FLAG_LIMIT) return 0;
  const work = yield* kept(guest, blockWork(guest, original));
  const group = new Group(guest);
  const item: WorkItem = {
    barrier: (flags & DISPATCH_BLOCK_BARRIER) !== 0,
    group,
    cancelled: false,
    performed: false,
  };
  function* finish(): GuestTask {
    if (item.performed) return;
    item.performed = true;
    yield* group.leave();
  }
  const body = hostFunction([ptr], none, function* () {
    if (!item.cancelled) yield* work.run();
    yield* finish();
  });
  const block: Address = blockRuntime(guest).create(body, function* () {
    workItems(guest).delete(block);
    yield* finish();
    yield* group.release();
    yield* releaseWork(work);
  });
  group.enter();
  workItems(guest).set(block, item);
  return block;
}

/** `<dispatch/block.h>`. */
export const workItemHeader: Exports = {
  dispatch_block_create: hostFunction([sizeT, ptr], ptr, create),
  dispatch_block_create_with_qos_class: hostFunction(
    [sizeT, int, int, ptr],
    ptr,
    (guest, flags, qos, relative, block) => (isValidQos(qos, relative) ? create(guest, flags, block) : 0),
  ),
  dispatch_block_perform: hostFunction([sizeT, ptr], none, (guest, _flags, block) =>
    blockWork(guest, block).run(),
  ),
  dispatch_block_cancel: hostFunction([ptr], none, (guest, block) => {
    itemAt(guest, block, "dispatch_block_cancel").cancelled = true;
  }),
  dispatch_block_testcancel: hostFunction([ptr], long, (guest, block) =>
    Number(itemAt(guest, block, "dispatch_block_testcancel").cancelled),
  ),
  dispatch_block_wait: hostFunction([ptr, uint64], long, (guest, block, time) =>
    itemAt(guest, block, "dispatch_block_wait").group.wait(time, "dispatch_block_wait"),
  ),
  dispatch_block_notify: hostFunction([ptr, ptr, ptr], none, (guest, block, queue, notification) =>
    itemAt(guest, block, "dispatch_block_notify").group.notify(queue, blockWork(guest, notification)),
  ),
};
