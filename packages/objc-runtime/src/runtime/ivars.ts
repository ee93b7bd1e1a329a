import { type Address, alignUp, type Guest, type GuestMemory, guestState } from "@premain/phase/guest";
import { ClassFlag, IvarField, listEntries, ReadOnlyField } from "./layout.ts";
import type { RuntimeClass } from "./runtime-class.ts";

/** What `class_addIvar` has given each class. */
const added = guestState(() => new WeakMap<RuntimeClass, Address[]>());

export function addIvar(guest: Guest, cls: RuntimeClass, ivar: Address): void {
  added(guest).set(cls, [...(added(guest).get(cls) ?? []), ivar]);
}

/** A class's own `Ivar`s, less anonymous bit fields. */
export function ivarsOf(guest: Guest, cls: RuntimeClass): Address[] {
  const { memory } = guest;
  return [
    ...listEntries(memory, memory.pointer(cls.readOnly + ReadOnlyField.ivars)),
    ...(added(guest).get(cls) ?? []),
  ].filter((ivar) => memory.pointer(ivar + IvarField.offset) !== 0);
}

export function ivarOffset(memory: GuestMemory, ivar: Address): number {
  return memory.i32(memory.pointer(ivar + IvarField.offset));
}

export type Ownership = "strong" | "weak";

/**
 * The offsets of a class's own instance variables that the compiler manages. Each byte of a layout skips its high
 * nibble's number of words and then covers its low nibble's.
 */
export function managedOffsets(
  memory: GuestMemory,
  { readOnly }: RuntimeClass,
  ownership: Ownership,
): number[] {
  const layout = memory.pointer(
    readOnly + (ownership === "strong" ? ReadOnlyField.ivarLayout : ReadOnlyField.weakIvarLayout),
  );
  if (layout === 0 || (memory.u32(readOnly) & (ClassFlag.arc | ClassFlag.weakWithoutArc)) === 0) return [];
  const offsets: number[] = [];
  let offset = alignUp(memory.u32(readOnly + ReadOnlyField.instanceStart), 8);
  for (const byte of memory.cStringBytes(layout)) {
    offset += (byte >> 4) * 8;
    for (let word = 0; word < (byte & 0xf); word++, offset += 8) offsets.push(offset);
  }
  return offsets;
}

/** `unknown` is for an ivar of a class that was compiled without ARC. */
export function ownershipOf(
  guest: Guest,
  cls: RuntimeClass,
  ivar: Address,
): Ownership | "unretained" | "unknown" {
  const { memory } = guest;
  const owner = cls.ancestor((candidate) => ivarsOf(guest, candidate).includes(ivar));
  if (!owner) return "unknown";
  const offset = ivarOffset(memory, ivar);
  const managed = (["strong", "weak"] as const).find((kind) =>
    managedOffsets(memory, owner, kind).includes(offset),
  );
  return managed ?? (memory.u32(owner.readOnly) & ClassFlag.arc ? "unretained" : "unknown");
}
