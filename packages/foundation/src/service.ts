import type { Address, Foundation, Guest, GuestTask } from "@premain/phase/guest";
import { makeArray } from "./collections/array-storage.ts";
import { entriesOf, newDictionary, type Pair } from "./collections/dictionary-storage.ts";
import { itemsOf } from "./collections/enumeration.ts";
import { makeSet } from "./collections/set.ts";
import { mainRunLoopService } from "./concurrency/run-loop.ts";
import { raiseFinding } from "./runtime/exception.ts";
import { logLine } from "./runtime/functions.ts";
import { postNotification } from "./runtime/notifications.ts";
import { describe } from "./strings/format.ts";
import { constantString, makeString, textOf } from "./strings/string-storage.ts";
import { raising } from "./support/guard.ts";
import { autorelease } from "./support/objects.ts";
import { bytesOf, makeData } from "./values/data-storage.ts";
import { makeNumber, numberOf } from "./values/number.ts";
import { makeObject, toPlain } from "./values/plain.ts";
import { box, unbox } from "./values/value.ts";

export function foundationService(guest: Guest): Foundation {
  function* dictionary(
    entries: Iterable<readonly [Address | string, Address]>,
    mutable = false,
  ): GuestTask<Address> {
    const pairs = Array.from(
      entries,
      ([key, value]): Pair => [typeof key === "string" ? makeString(guest, key) : key, value],
    );
    return autorelease(guest, yield* newDictionary(guest, pairs, mutable));
  }
  return {
    string: (text) => makeString(guest, text),
    constantString: (text) => constantString(guest, text),
    number: (value) => makeNumber(guest, value),
    data: (bytes) => makeData(guest, bytes),
    array: (items, mutable) => makeArray(guest, items, mutable),
    set: (items, mutable) => raising(guest, makeSet(guest, items, mutable)),
    dictionary: (entries, mutable) => raising(guest, dictionary(entries, mutable)),
    box: (type, value) => box(guest, type, value),
    fromPlain: (value) => makeObject(guest, value),
    textOf: (string) => textOf(guest, string),
    numberOf: (number) => numberOf(guest, number),
    *bytesOf(data) {
      return Uint8Array.from(yield* bytesOf(guest, data));
    },
    itemsOf: (collection) => itemsOf(guest, collection),
    entriesOf: (object) => entriesOf(guest, object),
    unbox: (type, value) => raising(guest, unbox(guest, type, value)),
    toPlain: (object) => raising(guest, toPlain(guest, object)),
    describe: (object) => describe(guest, object),
    raise: (name, reason, diagnostic) => raiseFinding(guest, name, reason, diagnostic),
    log: (message) => logLine(guest, message),
    post: (name, object, userInfo) => postNotification(guest, name, object, userInfo),
    mainRunLoop: mainRunLoopService(guest),
  };
}
