// What a class's completion function calls: it inherits from the superclass, and lays the instances out.
import {
  type Address,
  abort,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  named,
  objcRuntime,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { pair, writeWords } from "../abi/convention.ts";
import {
  argumentsOffset,
  ClassDescriptor,
  genericSignature,
  indirectable,
  relative,
  trailingParts,
} from "../abi/descriptors.ts";
import {
  ClassField,
  classObjectOf,
  descriptorOf,
  isSwiftClass,
  OBJECT_HEADER_SIZE,
  type Type,
} from "../abi/layout.ts";
import { ROOT_CLASS } from "../objects/root-class.ts";
import { ANY_STATE, respond, State } from "./completion.ts";
import { environmentOf, typeNamedAt } from "./lookup.ts";
import { typeName } from "./names.ts";
import { apparentType, typeOfClass } from "./structural.ts";
import { layOutFields } from "./type-layout.ts";
import { readLayouts } from "./value-layouts.ts";

const HAS_STATIC_VTABLE = 0x100;

/** The class, then its superclasses, as types. The root of native classes is not one of them. */
export function lineage(guest: Guest, type: Type): Type[] {
  const types = [type];
  const root = objcRuntime(guest).getClass(ROOT_CLASS);
  for (let cls = classObjectOf(guest, type); cls !== 0; ) {
    cls = guest.memory.pointer(cls + ClassField.superclass);
    if (cls === 0 || cls === root) break;
    const ancestor = typeOfClass(guest, cls);
    if (types.includes(ancestor)) abort("A Swift class inherits from itself");
    types.push(ancestor);
  }
  return types;
}

export function isSubtype(guest: Guest, type: Type, ancestor: Type): boolean {
  return lineage(guest, type).includes(ancestor);
}

/** A class's metadata starts with a copy of what each of its ancestors added. */
function inheritMembers(guest: Guest, cls: Type, superclass: Type, withMethods: boolean): void {
  const { memory } = guest;
  const copy = (offset: number, words: number): void =>
    memory.copy(cls + offset, superclass + offset, 8 * words);
  for (const ancestor of lineage(guest, superclass)) {
    const descriptor = descriptorOf(guest, ancestor);
    if (descriptor === 0) break;
    copy(argumentsOffset(guest, descriptor), genericSignature(guest, descriptor)?.argumentCount ?? 0);
    const fieldOffsets = memory.u32(descriptor + ClassDescriptor.fieldOffsets);
    if (fieldOffsets !== 0) copy(8 * fieldOffsets, memory.u32(descriptor + ClassDescriptor.fieldCount));
    const { vtable } = trailingParts(guest, descriptor);
    if (vtable && withMethods) copy(8 * vtable.offset, vtable.methods.length);
  }
}

/** Where a method that a class introduces is, in that class's metadata and its subclasses'. */
function vtableOffset(guest: Guest, descriptor: Address, method: Address): number | undefined {
  const { vtable } = trailingParts(guest, descriptor);
  return vtable && 8 * vtable.offset + method - vtable.methods[0];
}

function fillVtable(guest: Guest, cls: Type): void {
  const { vtable, overrides } = trailingParts(guest, descriptorOf(guest, cls));
  if (vtable)
    writeWords(
      guest,
      cls + 8 * vtable.offset,
      vtable.methods.map((method) => relative(guest, method + 4)),
    );
  for (const override of overrides) {
    const [base, method] = [indirectable(guest, override), indirectable(guest, override + 4)];
    // Either may be a weak import.
    const offset = base && method && vtableOffset(guest, base, method);
    if (offset) guest.memory.setPointer(cls + offset, relative(guest, override + 8));
  }
}

function layOutInstances(guest: Guest, cls: Type, count: number, list: Address, offsets: Address): void {
  const { memory } = guest;
  const objc = objcRuntime(guest);
  const superclass = memory.pointer(cls + ClassField.superclass);
  const start = superclass === objc.getClass(ROOT_CLASS) ? OBJECT_HEADER_SIZE : objc.instanceSize(superclass);
  const inherited = isSwiftClass(guest, superclass) ? memory.u16(superclass + ClassField.alignMask) : 7;
  const fields = readLayouts(guest, list, count);
  const layout = layOutFields(fields, start);
  writeWords(guest, offsets, layout.offsets);
  memory.setU32(cls + ClassField.instanceSize, layout.size);
  memory.setU16(cls + ClassField.alignMask, Math.max(inherited, layout.alignment - 1));
  objc.realizeSwiftClass(cls, {
    name: genericSignature(guest, descriptorOf(guest, cls)) && typeName(guest, cls, true),
    start,
    size: layout.size,
    ivars: fields.map(({ size, alignment }, index) => ({ size, alignment, offset: layout.offsets[index] })),
  });
}

/** Gives the superclass, or 0 for a root class. */
function* superclassOf(guest: Guest, cls: Type): GuestTask<Type> {
  const name = relative(guest, descriptorOf(guest, cls) + ClassDescriptor.superclassName);
  return name && (yield* typeNamedAt(guest, name, environmentOf(guest, cls)));
}

/** A class that is only updated has all but its layout from the compiler. The result is what it must wait for. */
function completeClass(isUpdate: boolean): HostFunction {
  return hostFunction(
    [ptr, uint, sizeT, ptr, ptr],
    pair,
    function* (guest, cls, flags, count, list, offsets) {
      const superclass = yield* superclassOf(guest, cls);
      if (superclass && (yield* respond(guest, ANY_STATE, superclass)).second !== State.complete)
        return { first: superclass, second: State.complete };
      const parent = superclass ? classObjectOf(guest, superclass) : objcRuntime(guest).getClass(ROOT_CLASS);
      const fillsVtable = !isUpdate && !(flags & HAS_STATIC_VTABLE);
      guest.memory.setPointer(cls + ClassField.superclass, parent);
      if (superclass) inheritMembers(guest, cls, superclass, fillsVtable);
      if (fillsVtable) fillVtable(guest, cls);
      layOutInstances(guest, cls, count, list, offsets);
      return { first: 0, second: State.complete };
    },
  );
}

export const classFunctions: Exports = {
  swift_initClassMetadata2: completeClass(false),
  swift_updateClassMetadata2: completeClass(true),
  ...named(
    "swift_getObjCClassFromMetadata swift_getObjCClassFromMetadataConditional",
    hostFunction([ptr], ptr, classObjectOf),
  ),
  // For `super`, from outside the resilient library that has the class.
  swift_lookUpClassMethod: hostFunction([ptr, ptr, ptr], ptr, (guest, cls, method, descriptor) =>
    guest.memory.pointer(
      cls + (vtableOffset(guest, descriptor, method) ?? abort("A Swift class has no such method")),
    ),
  ),
  swift_getObjectType: hostFunction([ptr], ptr, apparentType),
  swift_getObjCClassFromObject: hostFunction([ptr], ptr, function* (guest, object) {
    return classObjectOf(guest, yield* apparentType(guest, object));
  }),
  swift_getInitializedObjCClass: hostFunction([ptr], ptr, function* (guest, cls) {
    yield* objcRuntime(guest).send(cls, "self", [], ptr);
    return cls;
  }),
};
