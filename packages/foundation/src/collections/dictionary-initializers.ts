import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  ptr,
  sizeT,
  varargs,
} from "@premain/phase/guest";
import { readObjectList, readPointers, withPointers } from "../support/buffers.ts";
import { fail, INVALID_ARGUMENT } from "../support/failure.ts";
import { send, tell } from "../support/messages.ts";
import { abstractInitializer, autorelease, isKind, withFactories } from "../support/objects.ts";
import { entriesOf, type Pair } from "./dictionary-storage.ts";
import { itemsOf } from "./enumeration.ts";

function initializeDictionary(guest: Guest, self: Address, pairs: readonly Pair[]): GuestTask<Address> {
  return withPointers(guest, [...pairs.map(([, value]) => value), ...pairs.map(([key]) => key)], (values) =>
    send(guest, self, "initWithObjects:forKeys:count:", values, values + pairs.length * 8, pairs.length),
  );
}

export function pairUp(keys: readonly Address[], values: readonly Address[]): Pair[] {
  if (keys.length !== values.length)
    fail(INVALID_ARGUMENT, `count of objects (${values.length}) differs from count of keys (${keys.length})`);
  return keys.map((key, index) => [key, values[index]]);
}

export function readPairs(guest: Guest, keys: Address, values: Address, count: number): Pair[] {
  return pairUp(readPointers(guest, keys, count), readPointers(guest, values, count));
}

export function dictionaryInitializers(): Methods {
  function* fromDictionary(guest: Guest, self: Address, other: Address, copies = false): GuestTask<Address> {
    const pairs = yield* entriesOf(guest, other);
    if (copies)
      for (const pair of pairs) pair[1] = autorelease(guest, yield* send(guest, pair[1], "copyWithZone:", 0));
    return yield* initializeDictionary(guest, self, pairs);
  }
  return withFactories(
    "dictionary",
    [
      "",
      "WithObject:forKey:",
      "WithObjects:forKeys:",
      "WithObjects:forKeys:count:",
      "WithObjectsAndKeys:",
      "WithDictionary:",
    ],
    {
      "-initWithObjects:forKeys:count:": method(
        [ptr, ptr, sizeT],
        id,
        function* (guest, self, values, keys, count) {
          if (count > 0 && !isKind(guest, self, "NSMutableDictionary")) abstractInitializer(guest, self);
          for (const [key, value] of readPairs(guest, keys, values, count))
            yield* tell(guest, self, "setObject:forKey:", value, key);
          return self;
        },
      ),
      "-initWithObject:forKey:": method([id, id], id, (guest, self, value, key) =>
        initializeDictionary(guest, self, [[key, value]]),
      ),
      "-initWithObjects:forKeys:": method([id, id], id, function* (guest, self, values, keys) {
        return yield* initializeDictionary(
          guest,
          self,
          pairUp(yield* itemsOf(guest, keys), yield* itemsOf(guest, values)),
        );
      }),
      "-initWithObjectsAndKeys:": method([id, varargs], id, (guest, self, first, rest) => {
        const list = readObjectList(guest, first, rest);
        if (list.length % 2 === 1)
          fail(
            INVALID_ARGUMENT,
            "second object of each pair must be non-nil.  Or, did you forget to nil-terminate your parameter list?",
          );
        return initializeDictionary(
          guest,
          self,
          pairUp(
            list.filter((_, index) => index % 2 === 1),
            list.filter((_, index) => index % 2 === 0),
          ),
        );
      }),
      "-initWithDictionary:": method([id], id, fromDictionary),
      "-initWithDictionary:copyItems:": method([id, bool], id, fromDictionary),
    },
  );
}
