import {
  type Address,
  bool,
  type Exports,
  foundation,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  hostSymbol,
  long,
  named,
  none,
  objcRuntime,
  ptr,
  sizeT,
  unmodelled,
} from "@premain/phase/guest";
import { pair, swiftFunction } from "../abi/convention.ts";
import { isClassType, type Type } from "../abi/layout.ts";
import { isSubtype } from "../metadata/classes.ts";
import type { TypedValue } from "../metadata/existentials.ts";
import { typeName } from "../metadata/names.ts";
import { typeOfObject } from "../metadata/structural.ts";
import { argumentsOf, type SystemType } from "../metadata/system-types.ts";
import { layoutOf, strideOf } from "../metadata/type-layout.ts";
import { strongReference } from "../metadata/value-models.ts";
import { assignValue, copyValue, moveValue } from "../metadata/values.ts";
import { isUnique, reference, release } from "../objects/references.ts";
import { bridgeAll, castObject } from "../runtime/bridging.ts";
import { tryCast } from "../runtime/casts.ts";
import {
  allocateArray,
  arrayStorageClass,
  capacityOf,
  countOf,
  destroyAll,
  elementAt,
  elementsOf,
  emptyArray,
  setCount,
  storedElements,
} from "./array-storage.ts";
import { fatalError } from "./fatal.ts";
import { describeAll } from "./printing.ts";
import { makeString, string } from "./string-storage.ts";

/** Gives 0, and keeps nothing, if `put` fails for an item. */
export function* buildArray<T>(
  guest: Guest,
  element: Type,
  items: readonly T[],
  put: (to: Address, item: T) => GuestTask<boolean | undefined> | GuestTask,
  capacity: number = items.length,
): GuestTask<Address> {
  const { storage } = allocateArray(guest, element, 0, capacity);
  for (const [index, item] of items.entries()) {
    if ((yield* put(elementAt(guest, storage, element, index), item)) === false) {
      yield* release(guest, storage);
      return 0;
    }
    setCount(guest, storage, index + 1);
  }
  return storage;
}

function copyOf(
  guest: Guest,
  element: Type,
  items: readonly TypedValue[],
  capacity?: number,
): GuestTask<Address> {
  return buildArray(guest, element, items, (to, { value }) => copyValue(guest, element, to, value), capacity);
}

/** Stores what a builder gave, and says whether it gave anything. */
export function storeBuilt(guest: Guest, value: Address, storage: Address): boolean {
  guest.memory.setPointer(value, storage);
  return storage !== 0;
}

function converted(guest: Guest, element: Type, items: readonly TypedValue[]): GuestTask<Address> {
  return buildArray(guest, element, items, (to, item) => tryCast(guest, to, element, item));
}

function* describeElements(guest: Guest, items: readonly TypedValue[]): GuestTask<string> {
  return `[${(yield* describeAll(guest, items)).join(", ")}]`;
}

const contiguousArrayType: SystemType = {
  mangled: "s15ContiguousArrayV",
  parameters: 1,
  values: (guest) => strongReference(guest),
};

export const arrayType: SystemType = {
  ...contiguousArrayType,
  mangled: "Sa",
  describe: (guest, value, type) => describeElements(guest, elementsOf(guest, { type, value }) ?? []),
  *convert(guest, to, target, value, type) {
    return storeBuilt(
      guest,
      to,
      yield* converted(guest, argumentsOf(guest, target)[0], elementsOf(guest, { type, value }) ?? []),
    );
  },
  bridge: {
    className: "NSArray",
    *toObject(guest, value, type) {
      const objects = yield* bridgeAll(guest, elementsOf(guest, { type, value }) ?? []);
      return objcRuntime(guest).retain(foundation(guest).array(objects));
    },
    *fromObject(guest, value, object, type) {
      const [element] = argumentsOf(guest, type);
      const items = yield* foundation(guest).itemsOf(object);
      return storeBuilt(
        guest,
        value,
        yield* buildArray(guest, element, items, (to, item) => castObject(guest, to, element, item)),
      );
    },
  },
};

export const arrayTypes: readonly SystemType[] = [
  arrayType,
  contiguousArrayType,
  arrayStorageClass,
  { mangled: "s20__StaticArrayStorageC" },
];

/** Makes the array at `value` the only owner of storage with room for `capacity`. */
function* makeUnique(guest: Guest, value: Address, element: Type, capacity: number): GuestTask<Address> {
  const old = guest.memory.load(reference, value);
  const room = capacityOf(guest, old);
  if (isUnique(guest, old) && room >= capacity) return old;
  const items = storedElements(guest, old, element);
  const storage = yield* copyOf(
    guest,
    element,
    items,
    Math.max(items.length, capacity, capacity > room ? 2 * room : 0),
  );
  guest.memory.setPointer(value, storage);
  yield* release(guest, old);
  return storage;
}

function checkedElement(guest: Guest, storage: Address, element: Type, index: number): Address {
  if (index < 0 || index >= countOf(guest, storage)) fatalError(guest, "Index out of range");
  return elementAt(guest, storage, element, index);
}

/** Applies `put` to each element. Going backwards is for ranges that overlap the other way. */
function transferAll(put: typeof copyValue, backwards = false): HostFunction {
  return hostFunction([ptr, ptr, sizeT, ptr], none, function* (guest, to, from, count, type) {
    const layout = layoutOf(guest, type);
    const size = count * strideOf(layout);
    if (count === 0) return;
    if (layout.isPlain || (layout.isMovable && put === moveValue)) return guest.memory.copy(to, from, size);
    guest.memory.bytes(from, size);
    for (let index = 0; index < count; index++) {
      const offset = (backwards ? count - 1 - index : index) * strideOf(layout);
      yield* put(guest, type, to + offset, from + offset);
    }
  });
}

const assigning =
  (put: typeof copyValue): typeof copyValue =>
  (guest, type, to, from) =>
    assignValue(guest, type, to, from, put);

// A method that borrows the array gets the element's type. One that changes it gets the array's, and `self` by address.
export const arrayFunctions: Exports = {
  _swiftEmptyArrayStorage: hostSymbol((guest) => emptyArray(guest).storage),
  swift_arrayDestroy: hostFunction([ptr, sizeT, ptr], none, destroyAll),
  swift_arrayInitWithCopy: transferAll(copyValue),
  ...named("swift_arrayInitWithTakeNoAlias swift_arrayInitWithTakeFrontToBack", transferAll(moveValue)),
  swift_arrayInitWithTakeBackToFront: transferAll(moveValue, true),
  ...named(
    "swift_arrayAssignWithCopyNoAlias swift_arrayAssignWithCopyFrontToBack",
    transferAll(assigning(copyValue)),
  ),
  swift_arrayAssignWithCopyBackToFront: transferAll(assigning(copyValue), true),
  swift_arrayAssignWithTake: transferAll(assigning(moveValue)),

  $sS2ayxGycfC: hostFunction([], ptr, (guest) => emptyArray(guest).storage),
  ...named(
    "$ss27_allocateUninitializedArrayySayxG_BptBwlF $sSa22_allocateUninitializedySayxG_SpyxGtSiFZ",
    hostFunction([sizeT, ptr], pair, (guest, count, element) => {
      const { storage, start } = allocateArray(guest, element, count);
      return { first: storage, second: start };
    }),
  ),
  $sSa28_allocateBufferUninitialized15minimumCapacitys06_ArrayB0VyxGSi_tFZ: hostFunction(
    [sizeT, ptr],
    ptr,
    (guest, capacity, element) => allocateArray(guest, element, 0, capacity).storage,
  ),
  ...named("$sSa5countSivg $sSa8endIndexSivg", hostFunction([reference], sizeT, countOf)),
  $sSayxSicig: swiftFunction([long, reference, ptr], none, (guest, { result }, index, storage, element) =>
    copyValue(guest, element, result, checkedElement(guest, storage, element, index)),
  ),
  $sSa6appendyyxnF: swiftFunction([ptr, ptr], none, function* (guest, { self }, item, type) {
    const [element] = argumentsOf(guest, type);
    const count = countOf(guest, guest.memory.load(reference, self));
    const storage = yield* makeUnique(guest, self, element, count + 1);
    yield* moveValue(guest, element, elementAt(guest, storage, element, count), item);
    setCount(guest, storage, count + 1);
  }),
  $sSa15reserveCapacityyySiF: swiftFunction([long, ptr], none, function* (guest, { self }, capacity, type) {
    yield* makeUnique(guest, self, argumentsOf(guest, type)[0], capacity);
  }),
  $sSa9removeAll15keepingCapacityySb_tF: swiftFunction(
    [bool, ptr],
    none,
    function* (guest, { self }, keeps, type) {
      const old = guest.memory.load(reference, self);
      const [element] = argumentsOf(guest, type);
      guest.memory.setPointer(
        self,
        allocateArray(guest, element, 0, keeps ? capacityOf(guest, old) : 0).storage,
      );
      yield* release(guest, old);
    },
  ),
  $sSa1poiySayxGAB_ABtFZ: hostFunction([reference, reference, ptr], ptr, (guest, left, right, element) =>
    copyOf(
      guest,
      element,
      [left, right].flatMap((storage) => storedElements(guest, storage, element)),
    ),
  ),
  $sSa11descriptionSSvg: hostFunction([reference, ptr], string, function* (guest, storage, element) {
    return makeString(guest, yield* describeElements(guest, storedElements(guest, storage, element)));
  }),
  $ss15_arrayForceCastySayq_GSayxGr0_lF: hostFunction(
    [reference, ptr, ptr],
    ptr,
    function* (guest, storage, from, to) {
      return (
        (yield* converted(guest, to, storedElements(guest, storage, from))) ||
        fatalError(guest, `Could not cast an array's element to '${typeName(guest, to, true)}'`)
      );
    },
  ),
  $ss21_arrayConditionalCastySayq_GSgSayxGr0_lF: hostFunction(
    [reference, ptr, ptr],
    ptr,
    (guest, storage, from, to) => converted(guest, to, storedElements(guest, storage, from)),
  ),
  // An array that was cast to a subclass's checks each element as it is read.
  $ss12_ArrayBufferV18_typeCheckSlowPathyySiF: hostFunction(
    [long, reference, ptr],
    none,
    (guest, index, storage, element) => {
      const actual = typeOfObject(
        guest,
        guest.memory.pointer(checkedElement(guest, storage, element, index)),
      );
      if (!isClassType(guest, element))
        unmodelled(`an array that was cast to [${typeName(guest, element, true)}]`);
      if (!isSubtype(guest, actual, element))
        fatalError(guest, "Down-casted Array element failed to match the target type");
    },
  ),
  // Timsort's: the count's top six bits, rounded up.
  $ss22_minimumMergeRunLengthyS2iF: hostFunction([long], long, (_, count) =>
    count < 64 ? count : Math.ceil(count / 2 ** (count.toString(2).length - 6)),
  ),
  $ss28__ContiguousArrayStorageBaseC17staticElementTypeypXpvgTj: swiftFunction(
    [],
    ptr,
    (guest, { self }) =>
      argumentsOf(guest, guest.memory.pointer(self))[0] ?? unmodelled("the element type of the empty array"),
  ),
};
