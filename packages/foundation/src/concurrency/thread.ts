import {
  type Address,
  block,
  bool,
  double,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestState,
  id,
  instanceState,
  long,
  type Methods,
  method,
  none,
  objcRuntime,
  sel,
  sizeT,
  stringConstants,
  unmodelled,
} from "@premain/phase/guest";
import { makeReturnAddresses, symbolicate } from "../runtime/exception.ts";
import { postNotification } from "../runtime/notifications.ts";
import { describe } from "../strings/format.ts";
import { makeStrings, textsOf } from "../strings/string-lists.ts";
import { textOf } from "../strings/string-storage.ts";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { deadlineAfter, waitUntil } from "../support/device.ts";
import { fail, INVALID_ARGUMENT, required, stopAtLimit } from "../support/failure.ts";
import { callBlock, isEqual, tell } from "../support/messages.ts";
import { construct, identify, newInstance, release, retain, selectorName } from "../support/objects.ts";
import type { Part } from "../support/part.ts";
import { copied, properties, scalar, strong } from "../support/record.ts";
import { Mutability, makeObject } from "../values/plain.ts";
import { deadlineOf } from "./ns-run-loop.ts";
import { COMMON_MODES, DEFAULT_MODE, invalidate, type LoopItem, loopItem, runLoopOf } from "./run-loop.ts";

const DEFAULT_STACK_SIZE = 512 * 1024;

const settings = properties({
  name: copied,
  stackSize: scalar(sizeT, DEFAULT_STACK_SIZE),
  threadPriority: scalar(double, 0.5),
  qualityOfService: scalar(long, -1),
});
const work = properties({
  target: strong,
  selector: scalar(sel, 0),
  argument: strong,
  block: copied,
  dictionary: strong,
});
const threadState = instanceState<{ thread?: GuestThread; cancelled: boolean }>(() => ({ cancelled: false }));

const threadObjects = guestState((guest) => {
  const objects = new Map<GuestThread, Address>();
  guest.threads.onExit(function* (thread) {
    const object = objects.get(thread);
    if (object === undefined) return;
    yield* objcRuntime(guest).withPool(postNotification(guest, "NSThreadWillExitNotification", object));
    yield* work.assign(guest, object, { target: 0, argument: 0, block: 0, dictionary: 0 });
    objects.delete(thread);
    yield* release(guest, object);
  });
  return objects;
});

function bind(guest: Guest, object: Address, thread: GuestThread): Address {
  threadState(guest, object).thread = thread;
  threadObjects(guest).set(thread, object);
  return object;
}

export function currentThread(guest: Guest, thread: GuestThread = guest.threads.current): Address {
  return threadObjects(guest).get(thread) ?? bind(guest, newInstance(guest, "NSThread"), thread);
}

function* start(guest: Guest, self: Address): GuestTask {
  const state = threadState(guest, self);
  if (state.thread) fail(INVALID_ARGUMENT, "attempt to start the thread again");
  const { name, stackSize } = settings(guest, self);
  const thread = guest.threads.spawn(
    yield* textOf(guest, name),
    objcRuntime(guest).withPool(tell(guest, self, "main")),
    stackSize,
  );
  bind(guest, retain(guest, self), thread ?? stopAtLimit("too many threads"));
}

function* detach(guest: Guest, initializer: string, ...words: number[]): GuestTask {
  const thread = yield* construct(guest, "NSThread", initializer, ...words);
  yield* tell(guest, thread, "start");
  yield* release(guest, thread);
}

function* sleepUntil(guest: Guest, deadline: number): GuestTask {
  if (deadline !== Infinity) guest.work("sleep", deadline - guest.clock.now());
  yield* waitUntil(guest, {}, "NSThread's sleep", () => false, deadline);
}

function threadMethods(): Methods {
  const threadOf = (guest: Guest, self: Address): GuestThread | undefined => threadState(guest, self).thread;
  return {
    ...settings.accessors(),
    "+currentThread": method([], id, (guest) => currentThread(guest)),
    "+mainThread": method([], id, (guest) => currentThread(guest, guest.threads.main)),
    "+isMainThread": method([], bool, ({ threads }) => threads.current === threads.main),
    "+isMultiThreaded": method([], bool, ({ threads }) => threads.live.length > 1),
    "+threadPriority": method([], double, (guest) => settings(guest, currentThread(guest)).threadPriority),
    "+setThreadPriority:": method([double], bool, function* (guest, _cls, threadPriority) {
      return (yield* settings.assign(guest, currentThread(guest), { threadPriority })) !== 0;
    }),
    "+detachNewThreadSelector:toTarget:withObject:": method(
      [sel, id, id],
      none,
      (guest, _cls, selector, target, argument) =>
        detach(guest, "initWithTarget:selector:object:", target, selector, argument),
    ),
    "+detachNewThreadWithBlock:": method([block], none, (guest, _cls, code) =>
      detach(guest, "initWithBlock:", code),
    ),
    "+sleepForTimeInterval:": method([double], none, (guest, _cls, seconds) =>
      sleepUntil(guest, deadlineAfter(guest, seconds)),
    ),
    "+sleepUntilDate:": method([id], none, function* (guest, _cls, date) {
      yield* sleepUntil(guest, yield* deadlineOf(guest, date));
    }),
    "+exit": method([], none, (guest) => guest.threads.exit()),
    "+callStackReturnAddresses": method([], id, makeReturnAddresses),
    "+callStackSymbols": method([], id, (guest) => symbolicate(guest, makeReturnAddresses(guest))),
    "-initWithTarget:selector:object:": method([id, sel, id], id, (guest, self, target, selector, argument) =>
      work.assign(guest, self, { target, selector, argument }),
    ),
    "-initWithBlock:": method([block], id, (guest, self, code) => work.assign(guest, self, { block: code })),
    "-start": method([], none, start),
    "-main": method([], none, function* (guest, self) {
      const { target, selector, argument, block: code } = work(guest, self);
      if (code) yield* callBlock(guest, none, code);
      else if (target) yield* tell(guest, target, selectorName(guest, selector), argument);
    }),
    "-cancel": method([], none, (guest, self) => {
      threadState(guest, self).cancelled = true;
    }),
    "-isCancelled": method([], bool, (guest, self) => threadState(guest, self).cancelled),
    "-isExecuting": method([], bool, (guest, self) => threadOf(guest, self)?.finished === false),
    "-isFinished": method([], bool, (guest, self) => threadOf(guest, self)?.finished === true),
    "-isMainThread": method([], bool, (guest, self) => threadOf(guest, self) === guest.threads.main),
    "-threadDictionary": method([], id, function* (guest, self) {
      if (work(guest, self).dictionary === 0)
        yield* work.assign(guest, self, { dictionary: makeObject(guest, {}, Mutability.containers) });
      return work(guest, self).dictionary;
    }),
    "-description": textMethod([], nsString, function* (guest, self) {
      const thread = threadOf(guest, self);
      const name =
        thread === guest.threads.main ? "main" : yield* describe(guest, settings(guest, self).name);
      return `<${identify(guest, self)}>{number = ${thread?.id ?? 0}, name = ${name}}`;
    }),
  };
}

interface Request {
  readonly target: Address;
  readonly selector: Address;
  readonly argument: Address;
}

const delayed = guestState(() => new Map<LoopItem, Request>());

/** A message for a run loop to send. The receiver and the argument are kept until then. */
function requestItem(
  guest: Guest,
  { target, selector, argument }: Request,
  fields: Partial<LoopItem> & Pick<LoopItem, "kind">,
): LoopItem {
  retain(guest, target);
  retain(guest, argument);
  const item = loopItem({
    ...fields,
    perform() {
      delayed(guest).delete(item);
      return tell(guest, target, selectorName(guest, selector), argument);
    },
    *dispose() {
      delayed(guest).delete(item);
      yield* release(guest, argument);
      yield* release(guest, target);
      guest.threads.wake(item);
    },
  });
  return item;
}

function* performAfterDelay(
  guest: Guest,
  target: Address,
  selector: Address,
  argument: Address,
  delay: number,
  modes: Address,
): GuestTask {
  const item = requestItem(
    guest,
    { target, selector, argument },
    { kind: "timer", fireAt: deadlineAfter(guest, delay) },
  );
  delayed(guest).set(item, { target, selector, argument });
  runLoopOf(guest).add(item, yield* textsOf(guest, modes));
}

function* cancelRequests(
  guest: Guest,
  _cls: Address,
  target: Address,
  selector = 0,
  argument = 0,
): GuestTask {
  for (const [item, request] of [...delayed(guest)]) {
    if (request.target !== target || !item.loops.has(runLoopOf(guest))) continue;
    if (
      selector === 0 ||
      (request.selector === selector && (yield* isEqual(guest, argument, request.argument)))
    )
      yield* invalidate(item);
  }
}

function* performOnThread(
  guest: Guest,
  target: Address,
  selector: Address,
  object: Address,
  argument: Address,
  waits: boolean,
  modes: Address,
): GuestTask {
  const thread =
    threadState(guest, required(object)).thread ??
    unmodelled("performSelector:onThread: for a thread that has not started");
  if (waits && thread === guest.threads.current)
    return yield* tell(guest, target, selectorName(guest, selector), argument);
  const item = requestItem(guest, { target, selector, argument }, { kind: "source", signalled: true });
  runLoopOf(guest, thread).add(item, modes === 0 ? [COMMON_MODES] : yield* textsOf(guest, modes));
  runLoopOf(guest, thread).wake();
  if (waits)
    yield* waitUntil(guest, item, "performSelector:onThread:withObject:waitUntilDone:", () => !item.valid);
}

function performMethods(): Methods {
  const onThread = "performSelector:onThread:withObject:waitUntilDone:modes:";
  const commonModes = (guest: Guest): Address => makeStrings(guest, [COMMON_MODES]);
  const onMain = (
    guest: Guest,
    self: Address,
    selector: Address,
    argument: Address,
    waits: boolean,
    modes = commonModes(guest),
  ): GuestTask =>
    tell(
      guest,
      self,
      onThread,
      selector,
      currentThread(guest, guest.threads.main),
      argument,
      Number(waits),
      modes,
    );
  return {
    "-performSelector:withObject:afterDelay:inModes:": method([sel, id, double, id], none, performAfterDelay),
    "-performSelector:withObject:afterDelay:": method([sel, id, double], none, (guest, self, ...args) =>
      objcRuntime(guest).send(
        self,
        "performSelector:withObject:afterDelay:inModes:",
        [sel, id, double, id],
        none,
        ...args,
        makeStrings(guest, [DEFAULT_MODE]),
      ),
    ),
    "+cancelPreviousPerformRequestsWithTarget:": method([id], none, cancelRequests),
    "+cancelPreviousPerformRequestsWithTarget:selector:object:": method([id, sel, id], none, cancelRequests),
    [`-${onThread}`]: method([sel, id, id, bool, id], none, performOnThread),
    "-performSelector:onThread:withObject:waitUntilDone:": method(
      [sel, id, id, bool],
      none,
      (guest, self, selector, thread, argument, waits) =>
        tell(guest, self, onThread, selector, thread, argument, Number(waits), commonModes(guest)),
    ),
    "-performSelectorOnMainThread:withObject:waitUntilDone:": method([sel, id, bool], none, onMain),
    "-performSelectorOnMainThread:withObject:waitUntilDone:modes:": method([sel, id, bool, id], none, onMain),
    "-performSelectorInBackground:withObject:": method([sel, id], none, (guest, self, selector, argument) =>
      detach(guest, "initWithTarget:selector:object:", self, selector, argument),
    ),
  };
}

export const threadPart: Part = {
  classes: [
    { name: "NSThread", superclass: "NSObject", methods: threadMethods },
    { name: "NSObject", category: "NSThreadPerformAdditions", methods: performMethods },
  ],
  exports: stringConstants(["NSThreadWillExitNotification", "NSWillBecomeMultiThreadedNotification"]),
};
