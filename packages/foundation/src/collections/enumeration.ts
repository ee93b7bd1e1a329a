import {
  type Address,
  type Arguments,
  block,
  bool,
  type CType,
  type CTypes,
  type Guest,
  type GuestTask,
  type HostFunction,
  id,
  instanceState,
  type Methods,
  method,
  none,
  ptr,
  sel,
  sizeT,
  struct,
} from "@premain/phase/guest";
import { textMethod } from "../strings/text-methods.ts";
import { untilStopped, writePointers } from "../support/buffers.ts";
import { callBlock, resultOf, send, sendFor, tell } from "../support/messages.ts";
import { abstractMethods, autorelease, isKind, newInstance, peek, selectorName } from "../support/objects.ts";
import { capitalize, type Part } from "../support/part.ts";
import { arrayState, makeArray, newArray } from "./array-storage.ts";
import { tableState } from "./table.ts";

export const REVERSE = 2;

export function countMutation({ memory }: Guest, collection: Address): void {
  memory.setU32(collection + 8, memory.u32(collection + 8) + 1);
}

function storedMembers(guest: Guest, collection: Address): readonly Address[] | undefined {
  return peek(guest, arrayState, collection)?.items ?? peek(guest, tableState, collection)?.keys;
}

/** What `for (… in collection)` visits. The list may be the collection's own, which changes with it. */
export function* membersOf(guest: Guest, collection: Address): GuestTask<readonly Address[]> {
  const stored = collection === 0 ? [] : storedMembers(guest, collection);
  if (stored !== undefined) return stored;
  const members: Address[] = [];
  if (isKind(guest, collection, "NSArray") || isKind(guest, collection, "NSOrderedSet")) {
    const count = yield* sendFor(guest, sizeT, collection, "count");
    while (members.length < count)
      members.push(yield* send(guest, collection, "objectAtIndex:", members.length));
    return members;
  }
  const selector = isKind(guest, collection, "NSDictionary") ? "keyEnumerator" : "objectEnumerator";
  return yield* drain(guest, yield* send(guest, collection, selector));
}

/** A snapshot of {@link membersOf}. */
export function* itemsOf(guest: Guest, collection: Address): GuestTask<Address[]> {
  return [...(yield* membersOf(guest, collection))];
}

function* drain(guest: Guest, enumerator: Address): GuestTask<Address[]> {
  const objects: Address[] = [];
  for (
    let next = yield* send(guest, enumerator, "nextObject");
    next !== 0;
    next = yield* send(guest, enumerator, "nextObject")
  )
    objects.push(next);
  return objects;
}

const cursorLayout = struct("?", {
  position: sizeT,
  items: ptr,
  mutations: ptr,
  unchanging: ptr,
  snapshot: id,
});

const fastEnumeration = method([ptr, ptr, sizeT], sizeT, function* (guest, self, address, buffer, capacity) {
  let { position, snapshot } = guest.memory.load(cursorLayout, address);
  const isStored = storedMembers(guest, self) !== undefined;
  // A weak table's members could go in the middle of the loop, and a subclass's are slow to list.
  if (position === 0)
    snapshot =
      isStored && !peek(guest, tableState, self)?.isWeak
        ? 0
        : makeArray(guest, yield* membersOf(guest, self));
  const batch = (yield* membersOf(guest, snapshot || self)).slice(position, position + capacity);
  writePointers(guest, buffer, batch);
  const mutations = isStored ? self + 8 : address + cursorLayout.offsets.unchanging;
  guest.memory.store(cursorLayout, address, {
    position: position + batch.length,
    items: buffer,
    mutations,
    unchanging: 0,
    snapshot,
  });
  return batch.length;
});

interface EnumeratorState {
  snapshot: Address;
  position: number;
}

const enumeratorState = instanceState<EnumeratorState>(
  () => ({ snapshot: 0, position: 0 }),
  ({ snapshot }) => [snapshot],
);

/** Autoreleased. */
export function makeEnumerator(
  guest: Guest,
  items: Iterable<Address>,
  className = "__NSFastEnumerationEnumerator",
): Address {
  const enumerator = newInstance(guest, className);
  enumeratorState(guest, enumerator).snapshot = newArray(guest, items);
  return autorelease(guest, enumerator);
}

const nextObject: HostFunction = method([], id, (guest, self) => {
  const state = enumeratorState(guest, self);
  return arrayState(guest, state.snapshot).items[state.position++] ?? 0;
});

/** A method that needs only a snapshot of the receiver's members. */
export function itemsMethod<const P extends CTypes, R>(
  parameters: P,
  returns: CType<R>,
  body: (guest: Guest, items: Address[], ...args: Arguments<P>) => NoInfer<R> | GuestTask<NoInfer<R>>,
): HostFunction {
  return textMethod(parameters, returns, function* (guest, self, ...args) {
    return yield* resultOf(body(guest, yield* itemsOf(guest, self), ...args));
  });
}

/** `name(stem)` gives `stem` + `suffix:` and `stem` + `WithOptions:suffix:`, the two forms of a method that takes a block. */
export function withAndWithoutOptions<R>(
  stem: string,
  suffix: "usingBlock" | "passingTest" | "usingComparator",
  returns: CType<R>,
  body: (guest: Guest, self: Address, options: number, code: Address) => GuestTask<R>,
): Methods {
  return {
    [`-${stem}${capitalize(suffix)}:`]: method([block], returns, (guest, self, code) =>
      body(guest, self, 0, code),
    ),
    [`-${stem}WithOptions:${suffix}:`]: method([sizeT, block], returns, body),
  };
}

/** The items for which a block, called with `argumentsFor(item)` and `BOOL *stop`, gives true. */
export function* passingTest<T>(
  guest: Guest,
  items: Iterable<T>,
  test: Address,
  argumentsFor: (item: T) => number[],
  limit: number = Infinity,
): GuestTask<T[]> {
  const passed: T[] = [];
  yield* untilStopped(guest, items, function* (item, stop) {
    if (yield* callBlock(guest, bool, test, ...argumentsFor(item), stop)) passed.push(item);
    if (passed.length >= limit) guest.memory.setU8(stop, 1);
  });
  return passed;
}

export function fastEnumerationMethods(): Methods {
  return { "-countByEnumeratingWithState:objects:count:": fastEnumeration };
}

export function performingMethods(): Methods {
  function* perform(guest: Guest, items: Address[], selector: Address, argument = 0): GuestTask {
    for (const item of items) yield* tell(guest, item, selectorName(guest, selector), argument);
  }
  return {
    "-makeObjectsPerformSelector:": itemsMethod([sel], none, perform),
    "-makeObjectsPerformSelector:withObject:": itemsMethod([sel, id], none, perform),
  };
}

function abstractEnumerator(): Methods {
  return {
    ...abstractMethods({ "-nextObject": [[], id] }),
    "-allObjects": method([], id, function* (guest, self) {
      return makeArray(guest, yield* drain(guest, self));
    }),
    "-countByEnumeratingWithState:objects:count:": method(
      [ptr, ptr, sizeT],
      sizeT,
      function* (guest, self, address, buffer) {
        const next = yield* send(guest, self, "nextObject");
        guest.memory.setPointer(buffer, next);
        guest.memory.store(cursorLayout, address, {
          position: 1,
          items: buffer,
          mutations: address + cursorLayout.offsets.unchanging,
          unchanging: 0,
          snapshot: 0,
        });
        return next === 0 ? 0 : 1;
      },
    ),
  };
}

export const enumerationPart: Part = {
  classes: [
    {
      name: "NSEnumerator",
      superclass: "NSObject",
      protocols: ["NSFastEnumeration"],
      methods: abstractEnumerator,
    },
    {
      name: "__NSFastEnumerationEnumerator",
      superclass: "NSEnumerator",
      methods: () => ({ "-nextObject": nextObject }),
    },
  ],
};
