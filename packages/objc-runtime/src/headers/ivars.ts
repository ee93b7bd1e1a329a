import {
  type Address,
  alignUp,
  assume,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  hostVariable,
  id,
  long,
  none,
  objcClass,
  ptr,
  sizeT,
  uint8,
  uint64,
} from "@premain/phase/guest";
import { classAt, classOf, classOrNil, instanceSize } from "../runtime/classes.ts";
import { addIvar, ivarOffset, ivarsOf, ownershipOf } from "../runtime/ivars.ts";
import { allocatePointers, IvarField, ReadOnlyField, stringAt } from "../runtime/layout.ts";
import { notePartialList } from "../runtime/probes.ts";
import { storeStrong } from "../runtime/references.ts";
import type { RuntimeClass } from "../runtime/runtime-class.ts";
import { keepString } from "../runtime/strings.ts";
import { storeWeak } from "../runtime/weak.ts";
import { loadWeak } from "./arc.ts";
import { copyOut } from "./copy-out.ts";

function ownIvar(guest: Guest, cls: RuntimeClass, name: string): Address | undefined {
  return ivarsOf(guest, cls).find((ivar) => stringAt(guest.memory, ivar + IvarField.name) === name);
}

function findIvar(guest: Guest, cls: RuntimeClass, nameAddress: Address): Address {
  if (nameAddress === 0) return 0;
  const name = guest.memory.cString(nameAddress);
  const ivar = cls.lineage().flatMap((owner) => ownIvar(guest, owner, name) ?? [])[0];
  const system = cls.ancestor(({ isSystem }) => isSystem);
  if (ivar === undefined && system?.superclass && !cls.isMeta) {
    assume(guest, `${system.name} is assumed to have no instance variable ${name}`);
  }
  return ivar ?? 0;
}

function* getIvar(guest: Guest, object: Address, ivar: Address): GuestTask<bigint> {
  if (object === 0 || ivar === 0) return 0n;
  const location = object + ivarOffset(guest.memory, ivar);
  const isWeak = ownershipOf(guest, classOf(guest, object), ivar) === "weak";
  return isWeak ? BigInt(yield* loadWeak(guest, location)) : guest.memory.u64(location);
}

/** The value may be any 64 bits, if the ivar does not own it. */
function* setIvar(
  guest: Guest,
  object: Address,
  ivar: Address,
  value: bigint,
  assumeStrong: boolean,
): GuestTask {
  if (object === 0 || ivar === 0) return;
  const location = object + ivarOffset(guest.memory, ivar);
  const ownership = ownershipOf(guest, classOf(guest, object), ivar);
  if (ownership === "weak")
    yield* storeWeak(guest, location, Number(value), { replaces: true, orNil: false });
  else if (ownership === "strong" || (ownership === "unknown" && assumeStrong))
    yield* storeStrong(guest, location, Number(value));
  else guest.memory.setU64(location, value);
}

const ivarSetter = (assumeStrong: boolean): HostFunction =>
  hostFunction([id, ptr, uint64], none, (guest, object, ivar, value) =>
    setIvar(guest, object, ivar, value, assumeStrong),
  );

const namedIvarSetter = (assumeStrong: boolean): HostFunction =>
  hostFunction([id, ptr, uint64], ptr, function* (guest, object, name, value) {
    const ivar = object && findIvar(guest, classOf(guest, object), name);
    yield* setIvar(guest, object, ivar, value, assumeStrong);
    return ivar;
  });

function createIvar(
  guest: Guest,
  address: Address,
  name: Address,
  size: number,
  alignment: number,
  type: Address,
): boolean {
  const { memory, heap } = guest;
  const cls = classOrNil(guest, address);
  if (!cls?.identity.underConstruction || cls.isMeta || size >= 2 ** 32) return false;
  if (name !== 0 && ownIvar(guest, cls, memory.cString(name))) return false;
  const offset = alignUp(instanceSize(memory, cls), 2 ** alignment);
  const variable = heap.allocate(8);
  const ivar = allocatePointers(guest, [variable, keepString(guest, name), keepString(guest, type), 0]);
  memory.setU32(variable, offset);
  memory.setU32(ivar + IvarField.alignment, alignment);
  memory.setU32(ivar + IvarField.size, size);
  memory.setU32(cls.readOnly + ReadOnlyField.instanceSize, offset + size);
  addIvar(guest, cls, ivar);
  return true;
}

const layoutGetter = (field: number): HostFunction =>
  hostFunction(
    [objcClass],
    ptr,
    (guest, cls) => cls && guest.memory.pointer(classAt(guest, cls).readOnly + field),
  );

const layoutSetter = (field: number): HostFunction =>
  hostFunction([objcClass, ptr], none, (guest, address, layout) => {
    const cls = classOrNil(guest, address);
    if (cls?.identity.underConstruction)
      guest.memory.setPointer(cls.readOnly + field, layout && keepString(guest, layout));
  });

export const ivarFunctions: Exports = {
  class_getInstanceVariable: hostFunction(
    [objcClass, ptr],
    ptr,
    (guest, cls, name) => cls && findIvar(guest, classAt(guest, cls), name),
  ),
  class_getClassVariable: hostFunction(
    [objcClass, ptr],
    ptr,
    (guest, cls, name) => cls && findIvar(guest, classAt(guest, cls).meta, name),
  ),
  class_copyIvarList: hostFunction([objcClass, ptr], ptr, (guest, address, count) => {
    const cls = classOrNil(guest, address);
    if (cls) notePartialList(guest, cls, "ivars");
    return copyOut(guest, cls ? ivarsOf(guest, cls) : [], count);
  }),
  class_addIvar: hostFunction([objcClass, ptr, sizeT, uint8, ptr], bool, createIvar),
  class_getIvarLayout: layoutGetter(ReadOnlyField.ivarLayout),
  class_getWeakIvarLayout: layoutGetter(ReadOnlyField.weakIvarLayout),
  class_setIvarLayout: layoutSetter(ReadOnlyField.ivarLayout),
  class_setWeakIvarLayout: layoutSetter(ReadOnlyField.weakIvarLayout),

  ivar_getName: hostFunction(
    [ptr],
    ptr,
    (guest, ivar) => ivar && guest.memory.pointer(ivar + IvarField.name),
  ),
  ivar_getTypeEncoding: hostFunction(
    [ptr],
    ptr,
    (guest, ivar) => ivar && guest.memory.pointer(ivar + IvarField.type),
  ),
  ivar_getOffset: hostFunction([ptr], long, (guest, ivar) => ivar && ivarOffset(guest.memory, ivar)),

  object_getIvar: hostFunction([id, ptr], uint64, getIvar),
  object_setIvar: ivarSetter(false),
  object_setIvarWithStrongDefault: ivarSetter(true),
  object_setInstanceVariable: namedIvarSetter(false),
  object_setInstanceVariableWithStrongDefault: namedIvarSetter(true),
  object_getInstanceVariable: hostFunction([id, ptr, ptr], ptr, function* (guest, object, name, result) {
    const ivar = object && findIvar(guest, classOf(guest, object), name);
    if (result !== 0) guest.memory.setU64(result, yield* getIvar(guest, object, ivar));
    return ivar;
  }),

  "OBJC_IVAR_$_NSObject.isa": hostVariable(long, () => 0),
};
