// An array is a reference to an object that has its count, its capacity and then its elements.
import { type Address, alignUp, type Guest, type GuestTask, guestState, sizeT } from "@premain/phase/guest";
import { entries } from "../abi/convention.ts";
import type { Type } from "../abi/layout.ts";
import type { TypedValue } from "../metadata/existentials.ts";
import { type SystemType, systemInstance, systemType } from "../metadata/system-types.ts";
import { layoutOf, strideOf } from "../metadata/type-layout.ts";
import { destroyValue } from "../metadata/values.ts";
import { allocateObject } from "../objects/allocation.ts";
import { initializeObject, reference } from "../objects/references.ts";

const Field = { count: 16, doubledCapacity: 24, end: 32 } as const;

export function countOf({ memory }: Guest, storage: Address): number {
  return memory.load(sizeT, storage + Field.count);
}

export function setCount({ memory }: Guest, storage: Address, count: number): void {
  memory.store(sizeT, storage + Field.count, count);
}

export function capacityOf({ memory }: Guest, storage: Address): number {
  return Math.floor(memory.load(sizeT, storage + Field.doubledCapacity) / 2);
}

export function elementAt(guest: Guest, storage: Address, element: Type, index: number): Address {
  const layout = layoutOf(guest, element);
  return storage + alignUp(Field.end, layout.alignment) + index * strideOf(layout);
}

export function storedElements(guest: Guest, storage: Address, type: Type): TypedValue[] {
  const start = elementAt(guest, storage, type, 0);
  return entries(start, countOf(guest, storage), strideOf(layoutOf(guest, type))).map((value) => ({
    type,
    value,
  }));
}

/** The addresses of the elements, where their stride is known without their type. */
export function elementAddresses(guest: Guest, storage: Address, stride: number): Address[] {
  return entries(storage + Field.end, countOf(guest, storage), stride);
}

/** The elements of an `Array` or a `ContiguousArray`, or `undefined` for a value of another type. */
export function elementsOf(guest: Guest, { type, value }: TypedValue): TypedValue[] | undefined {
  const instance = systemInstance(guest, type);
  if (!instance || !/^Swift\.(Contiguous)?Array$/.test(instance.name)) return undefined;
  return storedElements(guest, guest.memory.load(reference, value), instance.args[0]);
}

export function* destroyAll(guest: Guest, start: Address, count: number, type: Type): GuestTask {
  const layout = layoutOf(guest, type);
  if (layout.isPlain || count === 0) return;
  guest.memory.bytes(start, (count - 1) * strideOf(layout));
  for (let index = 0; index < count; index++)
    yield* destroyValue(guest, type, start + index * strideOf(layout));
}

export const arrayStorageClass: SystemType = {
  mangled: "s23_ContiguousArrayStorageC",
  parameters: 1,
  instanceSize: Field.end,
  deinit: (guest, storage, [element]) =>
    destroyAll(guest, elementAt(guest, storage, element, 0), countOf(guest, storage), element),
};

export const emptyArray: (guest: Guest) => { readonly storage: Address } = guestState((guest) => {
  const type = systemType(guest, { mangled: "s19__EmptyArrayStorageC" });
  const storage = initializeObject(guest, guest.heap.allocate(Field.end), type, "immortal");
  guest.memory.setU8(storage + Field.doubledCapacity, 1);
  return { storage };
});

/** The caller initializes `count` elements from `start`. */
export function allocateArray(
  guest: Guest,
  element: Type,
  count: number,
  capacity: number = count,
): { storage: Address; start: Address } {
  const layout = layoutOf(guest, element);
  let { storage } = emptyArray(guest);
  if (capacity > 0) {
    const size = elementAt(guest, 0, element, capacity);
    storage = allocateObject(
      guest,
      systemType(guest, arrayStorageClass, element),
      size,
      layout.alignment - 1,
    );
    setCount(guest, storage, count);
    guest.memory.store(sizeT, storage + Field.doubledCapacity, 2 * capacity);
  }
  return { storage, start: elementAt(guest, storage, element, 0) };
}
