import {
  type Address,
  type Guest,
  type GuestTask,
  id,
  instanceState,
  type Methods,
  method,
  none,
  objcRuntime,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { mapEach, send } from "../support/messages.ts";
import { autorelease, deallocating, withFactories } from "../support/objects.ts";
import { aliases, COLLECTION_SIZE, capitalize, type Part, tableOf } from "../support/part.ts";
import { weakly } from "../support/record.ts";
import { makeArray } from "./array-storage.ts";
import { mapMethods, storedMapMethods } from "./dictionary.ts";
import { entriesOf, newDictionary } from "./dictionary-storage.ts";
import { fastEnumerationMethods, itemsMethod, makeEnumerator } from "./enumeration.ts";
import { ownershipFor, RETAINED } from "./ownership.ts";
import { checkIndex } from "./sequence.ts";
import { copyTable, makeSet, setAlgebra, storedSetMethods, unorderedMethods } from "./set.ts";
import { lookUp, tableState } from "./table.ts";

const MEMORY = { strong: 0, weak: 5 } as const;

function configure(guest: Guest, self: Address, keyOptions: number, valueOptions = 0): Address {
  Object.assign(tableState(guest, self), {
    keyOwnership: ownershipFor(keyOptions),
    valueOwnership: ownershipFor(valueOptions),
  });
  return self;
}

function make(guest: Guest, cls: Address, keyOptions: number, valueOptions = 0): Address {
  return autorelease(
    guest,
    configure(guest, objcRuntime(guest).createInstance(cls), keyOptions, valueOptions),
  );
}

function sharedMutations(className: string): Methods {
  return {
    "-init": method([], id, (guest, self) => configure(guest, self, MEMORY.strong)),
    "-removeAllObjects": method([], none, (guest, self) => tableState(guest, self).clear()),
    ...aliases(
      "-copyWithZone: -mutableCopyWithZone:",
      method([ptr], id, (guest, self) => copyTable(guest, self, className)),
    ),
  };
}

function* removeKey(guest: Guest, self: Address, key: Address): GuestTask {
  yield* tableState(guest, self).remove(yield* lookUp(guest, self, key));
}

function hashTable(): Methods {
  return {
    ...unorderedMethods("HashTable"),
    ...storedSetMethods("NSHashTable"),
    ...setAlgebra("HashTable"),
    ...sharedMutations("NSHashTable"),
    "+weakObjectsHashTable": method([], id, (guest, cls) => make(guest, cls, MEMORY.weak)),
    "+hashTableWithOptions:": method([sizeT], id, make),
    "-initWithOptions:capacity:": method([sizeT, sizeT], id, (guest, self, options) =>
      configure(guest, self, options),
    ),
    "-addObject:": method([id], none, function* (guest, self, object) {
      if (object !== 0) yield* tableState(guest, self).put(object, 0, false);
    }),
    "-removeObject:": method([id], none, removeKey),
    "-setRepresentation": itemsMethod([], id, makeSet),
  };
}

function mapTable(): Methods {
  const kinds = Object.entries(MEMORY);
  return {
    ...mapMethods(),
    ...storedMapMethods("NSMapTable"),
    ...sharedMutations("NSMapTable"),
    ...tableOf(kinds, ([key, keyOptions]) =>
      tableOf(kinds, ([value, valueOptions]) => ({
        [`+${key}To${capitalize(value)}ObjectsMapTable`]: method([], id, (guest, cls) =>
          make(guest, cls, keyOptions, valueOptions),
        ),
      })),
    ),
    "+mapTableWithKeyOptions:valueOptions:": method([sizeT, sizeT], id, make),
    "-initWithKeyOptions:valueOptions:capacity:": method([sizeT, sizeT, sizeT], id, configure),
    "-setObject:forKey:": method([id, id], none, function* (guest, self, value, key) {
      if (key !== 0 && value !== 0) yield* tableState(guest, self).put(key, value);
      else yield* removeKey(guest, self, key);
    }),
    "-removeObjectForKey:": method([id], none, removeKey),
    "-dictionaryRepresentation": method([], id, function* (guest, self) {
      return autorelease(guest, yield* newDictionary(guest, yield* entriesOf(guest, self)));
    }),
  };
}

const slots = instanceState(() => ({ ownership: RETAINED, pointers: [] as (() => Address)[] }));

function pointerArray(): Methods {
  const contents = (guest: Guest, self: Address): Address[] =>
    slots(guest, self).pointers.map((read) => read());
  function* splice(
    guest: Guest,
    self: Address,
    index: number,
    removed: number,
    ...added: Address[]
  ): GuestTask {
    const { ownership, pointers } = slots(guest, self);
    checkIndex(index, pointers.length, pointers.length - removed);
    const held = yield* mapEach(added, (pointer) => ownership.acquire(guest, pointer));
    const readers = held.map((pointer) => (ownership.weak ? weakly(guest, pointer) : () => pointer));
    for (const read of pointers.splice(index, removed, ...readers))
      yield* ownership.relinquish(guest, read());
  }
  const initialize = (guest: Guest, self: Address, options: number): Address => {
    slots(guest, self).ownership = ownershipFor(options);
    return self;
  };
  return withFactories("pointerArray", ["WithOptions:"], {
    ...fastEnumerationMethods(),
    ...tableOf(Object.entries(MEMORY), ([name, options]) => ({
      [`+${name}ObjectsPointerArray`]: method([], id, (guest, cls) =>
        send(guest, cls, "pointerArrayWithOptions:", options),
      ),
    })),
    "-initWithOptions:": method([sizeT], id, initialize),
    "-count": method([], sizeT, (guest, self) => slots(guest, self).pointers.length),
    "-pointerAtIndex:": method([sizeT], ptr, (guest, self, index) => {
      const { pointers } = slots(guest, self);
      return pointers[checkIndex(index, pointers.length)]();
    }),
    "-allObjects": method([], id, (guest, self) => makeArray(guest, contents(guest, self).filter(Boolean))),
    "-objectEnumerator": method([], id, (guest, self) =>
      makeEnumerator(guest, contents(guest, self).filter(Boolean)),
    ),
    "-addPointer:": method([ptr], none, (guest, self, pointer) =>
      splice(guest, self, slots(guest, self).pointers.length, 0, pointer),
    ),
    "-insertPointer:atIndex:": method([ptr, sizeT], none, (guest, self, pointer, index) =>
      splice(guest, self, index, 0, pointer),
    ),
    "-replacePointerAtIndex:withPointer:": method([sizeT, ptr], none, (guest, self, index, pointer) =>
      splice(guest, self, index, 1, pointer),
    ),
    "-removePointerAtIndex:": method([sizeT], none, (guest, self, index) => splice(guest, self, index, 1)),
    "-compact": method([], none, (guest, self) => {
      const state = slots(guest, self);
      state.pointers = state.pointers.filter((read) => read() !== 0);
    }),
    ...deallocating("NSPointerArray", (guest, self) =>
      splice(guest, self, 0, slots(guest, self).pointers.length),
    ),
  });
}

const [superclass, protocols, instanceSize] = [
  "NSObject",
  ["NSCopying", "NSFastEnumeration"],
  COLLECTION_SIZE,
];

export const pointerCollectionsPart: Part = {
  classes: [
    { name: "NSHashTable", superclass, protocols, instanceSize, methods: hashTable },
    { name: "NSMapTable", superclass, protocols, instanceSize, methods: mapTable },
    { name: "NSPointerArray", superclass, protocols: ["NSFastEnumeration"], methods: pointerArray },
  ],
};
