import {
  type Address,
  type Arguments,
  block,
  bool,
  type CTypes,
  type Guest,
  type GuestTask,
  type HostFunction,
  id,
  type Methods,
  method,
  NOT_FOUND,
  none,
  nsRange,
  objcRuntime,
  ptr,
  type Range,
  sizeT,
  varargs,
} from "@premain/phase/guest";
import { wholeRange } from "../strings/string-storage.ts";
import {
  readObjectList,
  readPointers,
  untilStopped,
  withPointers,
  writePointers,
} from "../support/buffers.ts";
import { endOf, fail, formatIndex, formatRange, INVALID_ARGUMENT, OUT_OF_RANGE } from "../support/failure.ts";
import {
  callBlock,
  filterEach,
  findIndex,
  forwardsTo,
  isEqual,
  mapEach,
  resultOf,
  send,
  sendFor,
  tell,
} from "../support/messages.ts";
import {
  abstractInitializer,
  abstractMethods,
  autorelease,
  isKind,
  release,
  withFactories,
} from "../support/objects.ts";
import { aliases, tableOf } from "../support/part.ts";
import { arrayState, makeArray, newArray, spliceStored } from "./array-storage.ts";
import {
  fastEnumerationMethods,
  itemsMethod,
  itemsOf,
  makeEnumerator,
  membersOf,
  passingTest,
  REVERSE,
  withAndWithoutOptions,
} from "./enumeration.ts";
import { indexRanges, makeIndexSet } from "./index-set.ts";
import { byBlock, sortedArrayMethods, sortingMethods } from "./sorting.ts";

/** What `NSArray` and `NSOrderedSet` share. All of it works through their primitive methods. */

export function checkIndex(index: number, count: number, last = count - 1, what = "index"): number {
  if (index >= 0 && index <= last) return index;
  return fail(
    OUT_OF_RANGE,
    `${what} ${formatIndex(index)} beyond bounds ${count === 0 ? "for empty array" : `[0 .. ${count - 1}]`}`,
  );
}

export function sliceItems(items: readonly Address[], range: Range): Address[] {
  if (range.location < 0 || endOf(range) > items.length)
    fail(
      OUT_OF_RANGE,
      `range ${formatRange(range)} extends beyond bounds ${items.length === 0 ? "for empty array" : `[0 .. ${items.length - 1}]`}`,
    );
  return items.slice(range.location, endOf(range));
}

export function countOf(guest: Guest, collection: Address): GuestTask<number> {
  return sendFor(guest, sizeT, collection, "count");
}

function* indexOf(
  guest: Guest,
  items: readonly Address[],
  object: Address,
  range = wholeRange(items),
): GuestTask<number> {
  const index =
    object === 0 ? -1 : yield* findIndex(sliceItems(items, range), (item) => isEqual(guest, object, item));
  return index < 0 ? NOT_FOUND : range.location + index;
}

function indexed(items: readonly Address[], options: number): [Address, number][] {
  const pairs = items.map((item, index): [Address, number] => [item, index]);
  return options & REVERSE ? pairs.reverse() : pairs;
}

function* indexesPassing(
  guest: Guest,
  self: Address,
  options: number,
  test: Address,
  limit?: number,
): GuestTask<number[]> {
  const passed = yield* passingTest(
    guest,
    indexed(yield* itemsOf(guest, self), options),
    test,
    (pair) => pair,
    limit,
  );
  return passed.map(([, index]) => index);
}

const BinarySearch = { lastEqual: 512, insertionIndex: 1024 } as const;

function* binarySearch(
  guest: Guest,
  items: Address[],
  object: Address,
  range: Range,
  options: number,
  comparator: Address,
): GuestTask<number> {
  const [compare, searched] = [byBlock(guest, comparator), sliceItems(items, range)];
  const wantsLast = (options & BinarySearch.lastEqual) !== 0;
  let [low, high] = [0, searched.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const result = yield* compare(searched[middle], object);
    if (result < 0 || (result === 0 && wantsLast)) low = middle + 1;
    else high = middle;
  }
  if (options & BinarySearch.insertionIndex) return range.location + low;
  const index = wantsLast ? low - 1 : low;
  return index in searched && (yield* compare(searched[index], object)) === 0
    ? range.location + index
    : NOT_FOUND;
}

export function sequenceMethods(className: string): Methods {
  const atEnd = (pick: (count: number) => number): HostFunction =>
    method([], id, function* (guest, self) {
      const count = yield* countOf(guest, self);
      return count === 0 ? 0 : yield* send(guest, self, "objectAtIndex:", pick(count));
    });
  return {
    ...abstractMethods({ "-count": [[], sizeT], "-objectAtIndex:": [[sizeT], id] }),
    ...fastEnumerationMethods(),
    ...sortedArrayMethods(),
    "-objectAtIndexedSubscript:": forwardsTo("objectAtIndex:", [sizeT], id),
    "-firstObject": atEnd(() => 0),
    "-lastObject": atEnd((count) => count - 1),
    "-containsObject:": method([id], bool, function* (guest, self, object) {
      return (yield* sendFor(guest, sizeT, self, "indexOfObject:", object)) !== NOT_FOUND;
    }),
    "-indexOfObject:": itemsMethod([id], sizeT, indexOf),
    "-indexOfObject:inRange:": itemsMethod([id, nsRange], sizeT, indexOf),
    "-indexOfObjectIdenticalTo:": itemsMethod([id], sizeT, (_guest, items, object) =>
      items.includes(object) ? items.indexOf(object) : NOT_FOUND,
    ),
    "-indexOfObject:inSortedRange:options:usingComparator:": itemsMethod(
      [id, nsRange, sizeT, block],
      sizeT,
      binarySearch,
    ),
    "-getObjects:": itemsMethod([ptr], none, (guest, items, buffer) => writePointers(guest, buffer, items)),
    "-getObjects:range:": itemsMethod([ptr, nsRange], none, (guest, items, buffer, range) =>
      writePointers(guest, buffer, sliceItems(items, range)),
    ),
    "-objectsAtIndexes:": itemsMethod([id], id, (guest, items, set) =>
      makeArray(
        guest,
        indexRanges(guest, set).flatMap((range) => sliceItems(items, range)),
      ),
    ),
    "-objectEnumerator": itemsMethod([], id, makeEnumerator),
    "-reverseObjectEnumerator": itemsMethod([], id, (guest, items) => makeEnumerator(guest, items.reverse())),
    ...withAndWithoutOptions("enumerateObjects", "usingBlock", none, function* (guest, self, options, visit) {
      // The block may change the collection, so the snapshot holds its members.
      const snapshot = newArray(guest, yield* membersOf(guest, self));
      yield* untilStopped(guest, indexed(arrayState(guest, snapshot).items, options), (pair, stop) =>
        callBlock(guest, none, visit, ...pair, stop),
      );
      yield* release(guest, snapshot);
    }),
    ...withAndWithoutOptions("indexOfObject", "passingTest", sizeT, function* (guest, self, options, test) {
      return (yield* indexesPassing(guest, self, options, test, 1))[0] ?? NOT_FOUND;
    }),
    ...withAndWithoutOptions("indexesOfObjects", "passingTest", id, function* (guest, self, options, test) {
      return makeIndexSet(guest, yield* indexesPassing(guest, self, options, test));
    }),
    "-hash": forwardsTo("count", [], sizeT),
    ...aliases(
      `-isEqual: -isEqualTo${className.slice(2)}:`,
      itemsMethod([id], bool, function* (guest, items, other) {
        const others = isKind(guest, other, className) ? yield* itemsOf(guest, other) : undefined;
        if (others?.length !== items.length) return false;
        return (
          (yield* findIndex(items, function* (item, index) {
            return !(yield* isEqual(guest, item, others[index]));
          })) < 0
        );
      }),
    ),
  };
}

/** Replaces a range of a mutable array or ordered set. */
export function* spliceItems(
  guest: Guest,
  self: Address,
  range: Range,
  added: readonly Address[],
): GuestTask {
  if (isKind(guest, self, "__NSArrayM")) return yield* spliceStored(guest, self, range, added);
  const kept = newArray(guest, added);
  for (let index = endOf(range) - 1; index >= range.location; index--)
    yield* tell(guest, self, "removeObjectAtIndex:", index);
  // An ordered set ignores what it already has, so each place is counted from the end.
  const following = (yield* countOf(guest, self)) - range.location;
  for (const item of added)
    yield* tell(guest, self, "insertObject:atIndex:", item, (yield* countOf(guest, self)) - following);
  yield* release(guest, kept);
}

export function* replaceItems(guest: Guest, self: Address, items: readonly Address[]): GuestTask {
  yield* spliceItems(guest, self, { location: 0, length: yield* countOf(guest, self) }, items);
}

/** A method that works out the new members from the old. */
export function editing<const P extends CTypes>(
  parameters: P,
  edit: (guest: Guest, items: Address[], ...args: Arguments<P>) => Address[] | GuestTask<Address[]>,
): HostFunction {
  return method(parameters, none, function* (guest, self, ...args) {
    const before = yield* itemsOf(guest, self);
    const after = yield* resultOf(edit(guest, before, ...args));
    // An edit that changes nothing is allowed in the middle of an enumeration.
    if (after.length !== before.length || after.some((item, index) => item !== before[index]))
      yield* replaceItems(guest, self, after);
  });
}

function without(guest: Guest, items: Address[], removed: readonly Address[]): GuestTask<Address[]> {
  return filterEach(items, function* (item) {
    return (yield* indexOf(guest, removed, item)) === NOT_FOUND;
  });
}

export function mutableSequenceMethods(): Methods {
  return {
    ...abstractMethods({
      "-insertObject:atIndex:": [[id, sizeT], none],
      "-removeObjectAtIndex:": [[sizeT], none],
      "-replaceObjectAtIndex:withObject:": [[sizeT, id], none],
    }),
    ...sortingMethods("sort", none, replaceItems),
    "-addObject:": method([id], none, function* (guest, self, object) {
      yield* tell(guest, self, "insertObject:atIndex:", object, yield* countOf(guest, self));
    }),
    "-addObjectsFromArray:": method([id], none, function* (guest, self, other) {
      yield* spliceItems(
        guest,
        self,
        { location: yield* countOf(guest, self), length: 0 },
        yield* itemsOf(guest, other),
      );
    }),
    "-setObject:atIndexedSubscript:": method([id, sizeT], none, function* (guest, self, object, index) {
      if (index === (yield* countOf(guest, self)))
        yield* tell(guest, self, "insertObject:atIndex:", object, index);
      else yield* tell(guest, self, "replaceObjectAtIndex:withObject:", index, object);
    }),
    "-removeAllObjects": editing([], () => []),
    "-removeObject:": editing([id], (guest, items, object) => without(guest, items, [object])),
    "-removeObjectsInArray:": editing([id], function* (guest, items, other) {
      return yield* without(guest, items, yield* itemsOf(guest, other));
    }),
    "-removeObjectsInRange:": method([nsRange], none, (guest, self, range) =>
      spliceItems(guest, self, range, []),
    ),
    "-removeObjectsAtIndexes:": method([id], none, function* (guest, self, set) {
      for (const range of indexRanges(guest, set).toReversed()) yield* spliceItems(guest, self, range, []);
    }),
    "-insertObjects:atIndexes:": method([id, id], none, function* (guest, self, objects, set) {
      const items = yield* itemsOf(guest, objects);
      if (items.length !== (yield* countOf(guest, set)))
        fail(INVALID_ARGUMENT, "count of array differs from count of index set");
      for (const { location, length } of indexRanges(guest, set))
        yield* spliceItems(guest, self, { location, length: 0 }, items.splice(0, length));
    }),
    "-exchangeObjectAtIndex:withObjectAtIndex:": editing([sizeT, sizeT], (_guest, items, first, second) =>
      items
        .with(checkIndex(first, items.length), items[checkIndex(second, items.length)])
        .with(second, items[first]),
    ),
  };
}

/** The initializers of arrays and sets. Each ends in `initWithObjects:count:`, which subclasses override. */
export function listInitializers(prefix: string, sources: readonly string[]): Methods {
  const fromCollection = method([id], id, function* (guest, self, other) {
    return yield* initializeList(guest, self, yield* itemsOf(guest, other));
  });
  const fromCopies = method([id, bool], id, function* (guest, self, other, copies) {
    const items = yield* mapEach(yield* itemsOf(guest, other), function* (item) {
      return copies ? autorelease(guest, yield* send(guest, item, "copyWithZone:", 0)) : item;
    });
    return yield* initializeList(guest, self, items);
  });
  return withFactories(
    prefix,
    ["", "WithObject:", "WithObjects:", "WithObjects:count:", ...sources.map((source) => `With${source}:`)],
    {
      "-initWithObjects:count:": method([ptr, sizeT], id, function* (guest, self, objects, count) {
        if (count > 0 && !(yield* objcRuntime(guest).respondsTo(self, "addObject:")))
          abstractInitializer(guest, self);
        for (const object of readPointers(guest, objects, count))
          yield* tell(guest, self, "addObject:", object);
        return self;
      }),
      "-initWithObject:": method([id], id, (guest, self, object) => initializeList(guest, self, [object])),
      "-initWithObjects:": method([id, varargs], id, (guest, self, first, rest) =>
        initializeList(guest, self, readObjectList(guest, first, rest)),
      ),
      ...tableOf(sources, (source) => ({
        [`-initWith${source}:`]: fromCollection,
        [`-initWith${source}:copyItems:`]: fromCopies,
      })),
    },
  );
}

export function initializeList(guest: Guest, self: Address, items: readonly Address[]): GuestTask<Address> {
  return withPointers(guest, items, (objects) =>
    send(guest, self, "initWithObjects:count:", objects, items.length),
  );
}

export function capacityInitializer(prefix: string): Methods {
  return withFactories(prefix, ["WithCapacity:"], {
    "-initWithCapacity:": method([sizeT], id, (_guest, self) => self),
  });
}

/** Reads the members for a new collection, none of which may be nil. */
export function readMembers(guest: Guest, objects: Address, count: number): Address[] {
  const items = readPointers(guest, objects, count);
  if (items.includes(0))
    fail(INVALID_ARGUMENT, `attempt to insert nil object from objects[${items.indexOf(0)}]`);
  return items;
}
