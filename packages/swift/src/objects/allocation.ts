import {
  type Address,
  abort,
  alignUp,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hex,
  hostFunction,
  long,
  named,
  none,
  objcRuntime,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { callSwift, pair, swiftFunction, writeWords } from "../abi/convention.ts";
import {
  ClassField,
  isSwiftClass,
  Kind,
  OBJECT_HEADER_SIZE,
  PREFIX_SIZE,
  Prefix,
  type Type,
} from "../abi/layout.ts";
import { layoutOf } from "../metadata/type-layout.ts";
import { copyValue, destroyValue } from "../metadata/values.ts";
import {
  beginDeinit,
  initializeObject,
  isNative,
  isUnique,
  release,
  releaseUnowned,
  retainNative,
  strongCount,
} from "./references.ts";

/** A mask of -1 asks for `malloc`'s alignment. */
function allocate(guest: Guest, size: number, alignMask: number): Address {
  return (
    guest.heap.tryAllocate(Math.max(size, 1), Math.max(16, alignMask + 1)) ||
    abort(`Fatal error: failed to allocate ${size} bytes of memory with alignment ${alignMask + 1}`)
  );
}

export function allocateObject(guest: Guest, type: Type, size: number, alignMask = 7): Address {
  return initializeObject(guest, allocate(guest, size, alignMask), type, "heap");
}

function deallocateObject(guest: Guest, object: Address): void {
  releaseUnowned(guest, object);
}

export function* deallocateInstance(guest: Guest, object: Address): GuestTask {
  const count = strongCount(guest, object);
  if (count > 1) {
    const name = objcRuntime(guest).className(guest.memory.pointer(object));
    abort(`Object ${hex(object)} of class ${name} deallocated with non-zero retain count ${count}.`);
  }
  yield* objcRuntime(guest).destruct(object);
  deallocateObject(guest, object);
}

/** An initializer of `failed` gave up, after those of its subclasses had set their properties. */
function* deallocatePartial(guest: Guest, object: Address, failed: Type): GuestTask {
  if (object === 0) return;
  const { memory } = guest;
  const objc = objcRuntime(guest);
  let cls = objc.classOf(object);
  for (; cls !== failed && isSwiftClass(guest, cls); cls = objc.superclassOf(cls)) {
    const destroyer = memory.pointer(cls + ClassField.ivarDestroyer);
    if (destroyer !== 0) yield* callSwift(guest, destroyer, { self: object }, [], none);
  }
  if (isNative(guest, object)) {
    beginDeinit(guest, object);
    return yield* deallocateInstance(guest, object);
  }
  // As an instance of its nearest Objective-C ancestor, it runs no Swift `deinit`.
  while (isSwiftClass(guest, cls)) cls = objc.superclassOf(cls);
  memory.setPointer(object, cls);
  yield* objc.release(object);
}

/** Metadata for objects that the model makes. `destroy` releases what one holds. */
export function createHeapMetadata(
  guest: Guest,
  name: string,
  size: number,
  destroy: (object: Address) => GuestTask | undefined,
): Type {
  const type = guest.heap.allocate(PREFIX_SIZE + size) + PREFIX_SIZE;
  const destructor = swiftFunction([], none, function* (_, { self }) {
    yield* destroy(self) ?? [];
    deallocateObject(guest, self);
  });
  guest.memory.setPointer(type + Prefix.destroy, guest.addFunction(`${name}.deinit`, destructor));
  return type;
}

const boxTypes = guestState(() => new Map<Type, Type>());
const BOX_VALUE_OFFSET = 8;

export function projectBox({ memory }: Guest, box: Address): Address {
  return box && box + memory.u32(memory.pointer(box) + BOX_VALUE_OFFSET);
}

/** A heap object with room for one value, which the caller initializes. */
export function allocateBox(guest: Guest, type: Type): Address {
  const { size, alignment } = layoutOf(guest, type);
  const offset = alignUp(OBJECT_HEADER_SIZE, alignment);
  let boxType = boxTypes(guest).get(type);
  if (boxType === undefined) {
    boxType = createHeapMetadata(guest, "Swift.Box", 24, (box) => destroyValue(guest, type, box + offset));
    writeWords(guest, boxType, [Kind.genericBox, offset, type]);
    boxTypes(guest).set(type, boxType);
  }
  return allocateObject(guest, boxType, offset + size, alignment - 1);
}

const emptyBox = guestState((guest) => {
  const type = createHeapMetadata(guest, "Swift.Box", 24, () => undefined);
  writeWords(guest, type, [Kind.genericBox, OBJECT_HEADER_SIZE]);
  return { address: initializeObject(guest, guest.heap.allocate(OBJECT_HEADER_SIZE), type, "immortal") };
});

const withValue = (guest: Guest, box: Address): { first: Address; second: Address } => ({
  first: box,
  second: projectBox(guest, box),
});

export const allocationFunctions: Exports = {
  swift_slowAlloc: hostFunction([sizeT, long], ptr, allocate),
  swift_slowDealloc: hostFunction([ptr], none, (guest, address) => guest.heap.free(address)),
  // It is asked only about sizes that the compiler would not put on the stack, and Swift's own always declines.
  swift_stdlib_isStackAllocationSafe: hostFunction([], bool, () => false),

  swift_allocObject: hostFunction([ptr, sizeT, long], ptr, allocateObject),
  swift_initStackObject: hostFunction([ptr, ptr], ptr, (guest, type, object) =>
    initializeObject(guest, object, type, "stack"),
  ),
  swift_initStaticObject: hostFunction([ptr, ptr], ptr, (guest, type, object) =>
    initializeObject(guest, object, type, "immortal"),
  ),
  ...named(
    "swift_deallocObject swift_deallocUninitializedObject swift_deallocBox",
    hostFunction([ptr], none, deallocateObject),
  ),
  swift_deallocClassInstance: hostFunction([ptr], none, deallocateInstance),
  swift_deallocPartialClassInstance: hostFunction([ptr, ptr], none, deallocatePartial),

  swift_allocBox: hostFunction([ptr], pair, (guest, type) => withValue(guest, allocateBox(guest, type))),
  swift_allocEmptyBox: hostFunction([], ptr, (guest) => retainNative(guest, emptyBox(guest).address)),
  swift_projectBox: hostFunction([ptr], ptr, projectBox),
  swift_makeBoxUnique: hostFunction([ptr, ptr], pair, function* (guest, buffer, type) {
    const shared = guest.memory.pointer(buffer);
    const offset = alignUp(OBJECT_HEADER_SIZE, layoutOf(guest, type).alignment);
    if (isUnique(guest, shared)) return { first: shared, second: shared + offset };
    const box = allocateBox(guest, type);
    yield* copyValue(guest, type, box + offset, shared + offset);
    guest.memory.setPointer(buffer, box);
    yield* release(guest, shared);
    return withValue(guest, box);
  }),
};
