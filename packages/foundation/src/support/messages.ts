import {
  type Address,
  blocks,
  bool,
  type CType,
  type CTypes,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  id,
  loader,
  method,
  none,
  objcRuntime,
} from "@premain/phase/guest";

const WORDS: readonly (readonly CType<Address>[])[] = [0, 1, 2, 3, 4, 5, 6].map((count) =>
  Array(count).fill(id),
);

/** Sends a message whose arguments are all objects, pointers or integers. */
export function sendFor<R>(
  guest: Guest,
  returns: CType<R>,
  receiver: Address,
  selector: string,
  ...words: number[]
): GuestTask<R> {
  return objcRuntime(guest).send(receiver, selector, WORDS[words.length], returns, ...words);
}

export function send(
  guest: Guest,
  receiver: Address,
  selector: string,
  ...words: number[]
): GuestTask<Address> {
  return sendFor(guest, id, receiver, selector, ...words);
}

export function ask(
  guest: Guest,
  receiver: Address,
  selector: string,
  ...words: number[]
): GuestTask<boolean> {
  return sendFor(guest, bool, receiver, selector, ...words);
}

export function tell(guest: Guest, receiver: Address, selector: string, ...words: number[]): GuestTask {
  return sendFor(guest, none, receiver, selector, ...words);
}

/** Sends an optional delegate method. */
export function* tellIfHandled(
  guest: Guest,
  receiver: Address,
  selector: string,
  ...words: number[]
): GuestTask {
  if (yield* objcRuntime(guest).respondsTo(receiver, selector))
    yield* tell(guest, receiver, selector, ...words);
}

export function callBlock<R>(
  guest: Guest,
  returns: CType<R>,
  code: Address,
  ...words: number[]
): GuestTask<R> {
  return blocks(guest).invoke(code, WORDS[words.length], returns, ...words);
}

export function callFunction<R>(
  guest: Guest,
  returns: CType<R>,
  code: Address,
  ...words: number[]
): GuestTask<R> {
  return guest.call(code, WORDS[words.length], returns, ...words);
}

/** Calls a function of `<objc/runtime.h>` or of the C library. */
export function callSystem<R>(
  guest: Guest,
  returns: CType<R>,
  name: string,
  ...words: number[]
): GuestTask<R> {
  return callFunction(guest, returns, loader(guest).systemSymbol(name), ...words);
}

export function* isEqual(guest: Guest, first: Address, second: Address): GuestTask<boolean> {
  return first === second || (yield* ask(guest, first, "isEqual:", second));
}

/** A method that sends another one its own arguments, and then `extra`. */
export function forwardsTo(
  selector: string,
  parameters: readonly CType<number | boolean>[],
  returns: CType<unknown>,
  ...extra: number[]
): HostFunction {
  return method(parameters, returns, (guest, self, ...words) =>
    sendFor(guest, returns, self, selector, ...words.map(Number), ...extra),
  );
}

/** A C function that is a message to its first argument. */
export function bridged(selector: string, parameters: CTypes, returns: CType<unknown>): HostFunction {
  return hostFunction([id, ...parameters], returns, (guest, self, ...args) =>
    objcRuntime(guest).send(self, selector, parameters, returns, ...args),
  );
}

export function* mapEach<T, U>(items: Iterable<T>, convert: (item: T) => GuestTask<U>): GuestTask<U[]> {
  const results: U[] = [];
  for (const item of items) results.push(yield* convert(item));
  return results;
}

export function* filterEach<T>(items: Iterable<T>, test: (item: T) => GuestTask<boolean>): GuestTask<T[]> {
  const passed: T[] = [];
  for (const item of items) if (yield* test(item)) passed.push(item);
  return passed;
}

export function* findIndex<T>(
  items: readonly T[],
  test: (item: T, index: number) => GuestTask<boolean>,
): GuestTask<number> {
  for (let index = 0; index < items.length; index++) if (yield* test(items[index], index)) return index;
  return -1;
}

/** What a host function's body gives, as a task whether or not it is one. */
export function* resultOf<T>(result: T | GuestTask<T>): GuestTask<T> {
  return isTask(result) ? yield* result : result;
}

export function isTask<T>(result: T | GuestTask<T>): result is GuestTask<T> {
  return typeof result === "object" && result !== null && "throw" in result;
}

/** Like {@link bridged}, for a `Copy` function, whose caller owns the result. */
export function bridgedCopy(selector: string, parameters: readonly CType<number>[] = []): HostFunction {
  return hostFunction([id, ...parameters], id, function* (guest, self, ...words) {
    return objcRuntime(guest).retain(yield* send(guest, self, selector, ...words));
  });
}
