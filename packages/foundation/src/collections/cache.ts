import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  id,
  instanceState,
  type Methods,
  method,
  none,
  sizeT,
} from "@premain/phase/guest";
import { required } from "../support/failure.ts";
import { tellIfHandled } from "../support/messages.ts";
import { COLLECTION_SIZE, type Part } from "../support/part.ts";
import { copied, delegateAccessors, delegateOf, properties, scalar } from "../support/record.ts";
import { storedMapMethods } from "./dictionary.ts";
import { type Entry, lookUp, tableState } from "./table.ts";

const cacheSettings = properties({
  name: copied,
  countLimit: scalar(sizeT, 0),
  totalCostLimit: scalar(sizeT, 0),
  evictsObjectsWithDiscardedContent: scalar(bool, true),
});
const cacheCosts = instanceState(() => new Map<Entry, number>());

function* evict(guest: Guest, cache: Address, entry: Entry | undefined): GuestTask {
  if (entry === undefined || !cacheCosts(guest, cache).delete(entry)) return;
  yield* tellIfHandled(guest, delegateOf(guest, cache), "cache:willEvictObject:", cache, entry.value);
  yield* tableState(guest, cache).remove(entry);
}

/** Past a limit, the entries that were set longest ago go first. */
function* store(guest: Guest, cache: Address, value: Address, key: Address, cost = 0): GuestTask {
  if (key === 0) return;
  const entry = yield* tableState(guest, cache).put(key, required(value, "attempt to insert nil value"));
  const costs = cacheCosts(guest, cache);
  costs.delete(entry);
  costs.set(entry, cost);
  const { countLimit, totalCostLimit } = cacheSettings(guest, cache);
  const isOver = (): boolean =>
    (countLimit > 0 && costs.size > countLimit) ||
    (totalCostLimit > 0 && [...costs.values()].reduce((sum, each) => sum + each, 0) > totalCostLimit);
  while (isOver()) yield* evict(guest, cache, costs.keys().next().value);
}

function cache(): Methods {
  const { "-objectForKey:": objectForKey, "-dealloc": dealloc } = storedMapMethods("NSCache");
  return {
    ...cacheSettings.accessors(),
    ...delegateAccessors(),
    "-objectForKey:": objectForKey,
    "-dealloc": dealloc,
    "-setObject:forKey:": method([id, id], none, store),
    "-setObject:forKey:cost:": method([id, id, sizeT], none, store),
    "-removeObjectForKey:": method([id], none, function* (guest, self, key) {
      yield* evict(guest, self, yield* lookUp(guest, self, key));
    }),
    "-removeAllObjects": method([], none, function* (guest, self) {
      for (const entry of tableState(guest, self).entries) yield* evict(guest, self, entry);
    }),
  };
}

export const cachePart: Part = {
  classes: [{ name: "NSCache", superclass: "NSObject", instanceSize: COLLECTION_SIZE, methods: cache }],
};
