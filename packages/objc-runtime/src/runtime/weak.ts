import { type Address, bool, type Guest, type GuestTask, hex } from "@premain/phase/guest";
import { classOf } from "./classes.ts";
import { send } from "./messaging.ts";
import { findMethod, usesBuiltIn } from "./methods.ts";
import { sideEntry, sideTable } from "./objects.ts";
import { isDeallocating, rootTryRetain } from "./references.ts";
import { fatal } from "./reporting.ts";

/** A class that counts its own references is asked. One that cannot be asked takes no weak references. */
function* ask(guest: Guest, object: Address, question: string, builtIn: () => boolean): GuestTask<boolean> {
  const cls = classOf(guest, object);
  if (cls.isMeta) return true;
  const method = findMethod(guest, cls, question);
  if (
    method?.builtIn
      ? usesBuiltIn(guest, cls, "retain")
      : !method && !!cls.ancestor(({ isSystem }) => isSystem)
  ) {
    return builtIn();
  }
  return method !== undefined && (yield* send(guest, object, question, [], bool));
}

/** Makes `location` point weakly to an object or nil. What it held must already be forgotten. */
export function registerWeak(guest: Guest, location: Address, object: Address): void {
  guest.memory.setPointer(location, object);
  if (object === 0) return;
  const entry = sideEntry(guest, object);
  entry.weakLocations ??= new Set();
  entry.weakLocations.add(location);
}

export function forgetWeak(guest: Guest, location: Address): void {
  sideTable(guest).get(guest.memory.pointer(location))?.weakLocations?.delete(location);
}

export interface WeakStore {
  /** The location holds a weak reference already, and not garbage. */
  readonly replaces: boolean;
  /** An object that is deallocating is stored as nil, where it would otherwise abort. */
  readonly orNil: boolean;
}

export function* storeWeak(
  guest: Guest,
  location: Address,
  object: Address,
  how: WeakStore,
): GuestTask<Address> {
  const allowed =
    object === 0 || (yield* ask(guest, object, "allowsWeakReference", () => !isDeallocating(guest, object)));
  if (!allowed && !how.orNil) {
    fatal(
      guest,
      `Cannot form weak reference to instance (${hex(object)}) of class ${classOf(guest, object).name}. It is possible that this object was over-released, or is in the process of deallocation.`,
    );
  }
  if (how.replaces) forgetWeak(guest, location);
  registerWeak(guest, location, allowed ? object : 0);
  return allowed ? object : 0;
}

export function* loadWeakRetained(guest: Guest, location: Address): GuestTask<Address> {
  const object = guest.memory.pointer(location);
  const alive =
    object !== 0 && (yield* ask(guest, object, "retainWeakReference", () => rootTryRetain(guest, object)));
  return alive ? object : 0;
}
