import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  objcRuntime,
  ptr,
  sizeT,
  varargs,
} from "@premain/phase/guest";
import { readObjectList, readPointers, withPointers } from "../support/buffers.ts";
import { fail, INVALID_ARGUMENT } from "../support/failure.ts";
import { mapEach, send, tell } from "../support/messages.ts";
import { abstractInitializer, autorelease, withFactories } from "../support/objects.ts";
import { tableOf } from "../support/part.ts";
import { itemsOf } from "./enumeration.ts";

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
