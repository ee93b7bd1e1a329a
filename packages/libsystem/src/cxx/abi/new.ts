import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  hostVariable,
  none,
  ptr,
  sizeT,
  uint8,
} from "@premain/phase/guest";
import { replacementOf } from "./allocation.ts";
import { exceptionRuntime } from "./exceptions.ts";
import { std } from "./mangling.ts";
import { badAlloc, throwStandard } from "./standard-exceptions.ts";

const ALIGNED = "St11align_val_t";
const NO_THROW = "RKSt9nothrow_t";

const newHandler = guestState(() => ({ address: 0 }));

/** The first of the operators that the program replaces: an array form is defined in terms of the plain one. */
function firstReplacement(guest: Guest, symbols: readonly string[]): Address {
  for (const symbol of symbols) {
    const replacement = replacementOf(guest, symbol);
    if (replacement !== 0) return replacement;
  }
  return 0;
}

function* allocateAfterFailure(guest: Guest, size: number, alignment?: number): GuestTask<Address> {
  for (;;) {
    const handler = newHandler(guest).address;
    if (handler === 0) return yield* throwStandard(guest, badAlloc);
    yield* guest.call(handler, [], none);
    const address = guest.heap.tryAllocate(size, alignment);
    if (address !== 0) return address;
  }
}

function allocateWith(
  guest: Guest,
  symbols: readonly string[],
  size: number,
  alignment?: number,
): Address | GuestTask<Address> {
  const replacement = firstReplacement(guest, symbols);
  if (replacement !== 0) return guest.call(replacement, [sizeT, sizeT], ptr, size, alignment ?? 0);
  return guest.heap.tryAllocate(size, alignment) || allocateAfterFailure(guest, size, alignment);
}

const PLAIN_NEW = ["_Znwm"];

/** `operator new`. */
export function* allocate(guest: Guest, size: number): GuestTask<Address> {
  const result = allocateWith(guest, PLAIN_NEW, size);
  return typeof result === "number" ? result : yield* result;
}

function* nullIfThrown(guest: Guest, task: GuestTask<Address>): GuestTask<Address> {
  let address = 0;
  function* attempt(): GuestTask {
    address = yield* task;
  }
  yield* exceptionRuntime(guest).tryCatch(attempt());
  return address;
}

/** The operators for single objects or for arrays, with or without an alignment. */
function operators(isArray: boolean, isAligned: boolean): Exports {
  const suffix = isAligned ? ALIGNED : "";
  const news = [...(isArray ? ["_Znam"] : []), "_Znwm"].map((name) => name + suffix);
  const deletes = [...(isArray ? ["_ZdaPv"] : []), "_ZdlPv"].map((name) => name + suffix);
  const release = (
    guest: Guest,
    symbols: readonly string[],
    address: Address,
    alignment: number,
  ): GuestTask | undefined => {
    const replacement = firstReplacement(guest, symbols);
    if (replacement !== 0) return guest.call(replacement, [ptr, sizeT], none, address, alignment);
    guest.heap.free(address);
    return undefined;
  };
  const [simplerNews, simplerDeletes] = [news.slice(1), deletes.slice(1)];
  return {
    [news[0]]: hostFunction([sizeT, sizeT], ptr, (guest, size, alignment) =>
      allocateWith(guest, simplerNews, size, isAligned ? alignment : undefined),
    ),
    [news[0] + NO_THROW]: hostFunction([sizeT, sizeT], ptr, (guest, size, alignment) => {
      const result = allocateWith(guest, news, size, isAligned ? alignment : undefined);
      return typeof result === "number" ? result : nullIfThrown(guest, result);
    }),
    [deletes[0]]: hostFunction([ptr, sizeT], none, (guest, address, alignment) =>
      release(guest, simplerDeletes, address, alignment),
    ),
    [deletes[0] + NO_THROW]: hostFunction([ptr, sizeT], none, (guest, address, alignment) =>
      release(guest, deletes, address, alignment),
    ),
    [`${isArray ? "_ZdaPvm" : "_ZdlPvm"}${suffix}`]: hostFunction(
      [ptr, sizeT, sizeT],
      none,
      (guest, address, _size, alignment) => release(guest, deletes, address, alignment),
    ),
  };
}

/** `<new>`. */
export const newHeader: Exports = {
  ...operators(false, false),
  ...operators(false, true),
  ...operators(true, false),
  ...operators(true, true),
  ...std.define({
    nothrow: hostVariable(uint8, () => 0),
    "get_new_handler()": hostFunction([], ptr, (guest) => newHandler(guest).address),
    "set_new_handler(PFvvE)": hostFunction([ptr], ptr, (guest, handler) => {
      const previous = newHandler(guest).address;
      newHandler(guest).address = handler;
      return previous;
    }),
  }),
};
