import { type Address, type Guest, type GuestTask, guestState, id, none } from "@premain/phase/guest";
import { classOf } from "./classes.ts";
import { send } from "./messaging.ts";
import { usesBuiltIn } from "./methods.ts";
import { dispose, sideEntry, sideTable } from "./objects.ts";

/** Objects that a model has retained where it could not call their own `-retain`. */
const deferredRetains = guestState((): Address[] => []);

export function deferRetain(guest: Guest, object: Address): void {
  deferredRetains(guest).push(object);
}

export function* sendDeferredRetains(guest: Guest): GuestTask {
  for (const object of deferredRetains(guest).splice(0)) yield* send(guest, object, "retain", [], id);
}

export function rootRetain(guest: Guest, object: Address): Address {
  sideEntry(guest, object).references++;
  return object;
}

export function rootTryRetain(guest: Guest, object: Address): boolean {
  return !isDeallocating(guest, object) && rootRetain(guest, object) !== 0;
}

export function isDeallocating(guest: Guest, object: Address): boolean {
  return sideTable(guest).get(object)?.deallocating === true;
}

export function rootRetainCount(guest: Guest, object: Address): number {
  // An immortal object reports NSUIntegerMax.
  return Math.min(sideTable(guest).get(object)?.references ?? 1, 2 ** 64);
}

/** Drops a reference, and says whether it was the last. */
export function releaseWasLast(guest: Guest, object: Address): boolean {
  const entry = sideEntry(guest, object);
  if (entry.references > 0) entry.references--;
  if (entry.references > 0 || entry.deallocating) return false;
  entry.deallocating = true;
  return true;
}

function deallocate(guest: Guest, object: Address): GuestTask {
  return usesBuiltIn(guest, classOf(guest, object), "dealloc")
    ? dispose(guest, object)
    : send(guest, object, "dealloc", [], none);
}

// ARC calls the next functions all the time, so they make a task only when guest code may run.

export function rootRelease(guest: Guest, object: Address): GuestTask | undefined {
  return releaseWasLast(guest, object) ? deallocate(guest, object) : undefined;
}

/** `objc_retain`. */
export function startRetain(guest: Guest, object: Address): Address | GuestTask<Address> {
  if (object === 0) return 0;
  const cls = classOf(guest, object);
  if (!usesBuiltIn(guest, cls, "retain")) return send(guest, object, "retain", [], id);
  return cls.isMeta ? object : rootRetain(guest, object);
}

/** `objc_release`. */
export function startRelease(guest: Guest, object: Address): GuestTask | undefined {
  if (object === 0) return undefined;
  const cls = classOf(guest, object);
  if (!usesBuiltIn(guest, cls, "release")) return send(guest, object, "release", [], none);
  return cls.isMeta ? undefined : rootRelease(guest, object);
}

/** Gives the task's shape to a result that may not have needed one. */
export function* finished(result: Address | GuestTask<Address>): GuestTask<Address> {
  return typeof result === "number" ? result : yield* result;
}

export function* retain(guest: Guest, object: Address): GuestTask<Address> {
  return yield* finished(startRetain(guest, object));
}

export function* release(guest: Guest, object: Address): GuestTask {
  const task = startRelease(guest, object);
  if (task) yield* task;
}

/** `objc_storeStrong`. */
export function* storeStrong(guest: Guest, location: Address, object: Address): GuestTask {
  const previous = guest.memory.pointer(location);
  if (previous === object) return;
  yield* retain(guest, object);
  guest.memory.setPointer(location, object);
  yield* release(guest, previous);
}
