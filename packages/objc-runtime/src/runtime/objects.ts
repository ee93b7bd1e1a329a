import {
  type Address,
  alignUp,
  type Guest,
  type GuestTask,
  guestState,
  type InstanceState,
  id,
  none,
  objcClass,
  ptr,
  sel,
} from "@premain/phase/guest";
import { classOf, instanceSize } from "./classes.ts";
import { ReadOnlyField } from "./layout.ts";
import { send } from "./messaging.ts";
import { findMethod, ownMethod, usesBuiltIn } from "./methods.ts";
import { fatal } from "./reporting.ts";
import type { RuntimeClass } from "./runtime-class.ts";
import { selectors } from "./selectors.ts";

export interface Association {
  readonly value: Address;
  readonly policy: number;
}

/** What the runtime keeps beside an object. One with no entry has a single reference and nothing else. */
export interface SideEntry {
  /** `Infinity` for an immortal object. */
  references: number;
  deallocating: boolean;
  /** The `__weak` variables that point to it. */
  weakLocations?: Set<Address>;
  associations?: Map<bigint, Association>;
  hostState?: Map<InstanceState<unknown>, unknown>;
}

export const sideTable: (guest: Guest) => Map<Address, SideEntry> = guestState(() => new Map());

export function sideEntry(guest: Guest, object: Address): SideEntry {
  const table = sideTable(guest);
  let entry = table.get(object);
  if (!entry) {
    entry = {
      references: 1,
      deallocating: false,
      weakLocations: undefined,
      associations: undefined,
      hostState: undefined,
    };
    table.set(object, entry);
  }
  return entry;
}

/** Swift lays some classes out at run time. That is left until their instances matter, as it needs Swift's runtime. */
export function* completeLayout(guest: Guest, cls: RuntimeClass): GuestTask {
  for (const ancestor of cls.lineage().reverse()) {
    if (!ancestor.identity.awaitsSwift || ancestor.isMeta) continue;
    const initializer = guest.memory.pointer(ancestor.readOnly + ReadOnlyField.swiftInitializer);
    yield* guest.call(initializer, [objcClass, ptr], objcClass, ancestor.address, 0);
    ancestor.identity.awaitsSwift = false;
  }
}

export function alignedInstanceSize(guest: Guest, cls: RuntimeClass): number {
  return alignUp(instanceSize(guest.memory, cls), 8);
}

/** Whether {@link allocateInstance} alone makes a whole object. */
export function needsNoConstruction(guest: Guest, cls: RuntimeClass): boolean {
  return !findMethod(guest, cls, ".cxx_construct") && !cls.ancestor(({ identity }) => identity.awaitsSwift);
}

export function allocateInstance(guest: Guest, cls: RuntimeClass, extraBytes = 0): Address {
  const size = Math.max(16, alignedInstanceSize(guest, cls) + extraBytes);
  const object = guest.heap.tryAllocate(size);
  if (object === 0) fatal(guest, `attempt to allocate object of class '${cls.name}' failed`);
  guest.memory.fill(object, 0, size);
  guest.memory.setPointer(object, cls.address);
  // An earlier object here may have been freed without being destroyed.
  sideTable(guest).delete(object);
  return object;
}

/** Runs C++ constructors for the instance variables, a superclass's first. */
export function* construct(guest: Guest, cls: RuntimeClass, object: Address): GuestTask<Address> {
  yield* callEach(guest, cls.lineage().reverse(), ".cxx_construct", object);
  return object;
}

function* callEach(guest: Guest, classes: readonly RuntimeClass[], name: string, object: Address): GuestTask {
  for (const cls of classes) {
    const method = ownMethod(guest, cls, name);
    if (method) yield* guest.call(method.imp, [id, sel], none, object, selectors(guest).register(name));
  }
}

/** `class_createInstance`. */
export function* instantiate(guest: Guest, cls: RuntimeClass, extraBytes = 0): GuestTask<Address> {
  if (needsNoConstruction(guest, cls)) return allocateInstance(guest, cls, extraBytes);
  yield* completeLayout(guest, cls);
  return yield* construct(guest, cls, allocateInstance(guest, cls, extraBytes));
}

/** What NSObject's `+alloc` does. */
export function rootAlloc(guest: Guest, cls: RuntimeClass): GuestTask<Address> {
  return usesBuiltIn(guest, cls.meta, "allocWithZone:")
    ? instantiate(guest, cls)
    : send(guest, cls.address, "allocWithZone:", [ptr], id, 0);
}

/** By message, so that a long chain of owners deepens the guest's stack and not the host's. */
function releaseOwned(guest: Guest, object: Address): GuestTask {
  return send(guest, object, "release", [], none);
}

/** The policy bits that make an association own its value. */
export const OWNING_POLICIES = 3;

export function* removeAssociations(guest: Guest, object: Address): GuestTask {
  const entry = sideTable(guest).get(object);
  // A value's dealloc may add another.
  while (entry?.associations) {
    const { associations } = entry;
    entry.associations = undefined;
    for (const { value, policy } of associations.values())
      if (policy & OWNING_POLICIES) yield* releaseOwned(guest, value);
  }
}

/** `objc_destructInstance`: destroys the instance variables, then associations, then weak references. */
export function* destruct(guest: Guest, object: Address): GuestTask {
  const cls = classOf(guest, object);
  if (findMethod(guest, cls, ".cxx_destruct")) yield* callEach(guest, cls.lineage(), ".cxx_destruct", object);
  const entry = sideTable(guest).get(object);
  if (!entry) return;
  entry.deallocating = true;
  for (const [key, state] of entry.hostState ?? []) {
    for (const owned of [...(key.owned?.(state) ?? [])]) yield* releaseOwned(guest, owned);
  }
  if (entry.associations) yield* removeAssociations(guest, object);
  clearDeallocating(guest, object);
}

export function clearDeallocating(guest: Guest, object: Address): void {
  const { memory } = guest;
  for (const location of sideTable(guest).get(object)?.weakLocations ?? []) {
    if (memory.pointer(location) === object) memory.setPointer(location, 0);
  }
  sideTable(guest).delete(object);
}

/** `object_dispose`. */
export function* dispose(guest: Guest, object: Address): GuestTask {
  yield* destruct(guest, object);
  guest.heap.free(object);
}
