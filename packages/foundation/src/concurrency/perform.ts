import {
  type Address,
  bool,
  double,
  type Guest,
  type GuestTask,
  guestState,
  id,
  type Methods,
  method,
  none,
  objcRuntime,
  sel,
  unmodelled,
} from "@premain/phase/guest";
import { makeStrings, textsOf } from "../strings/string-lists.ts";
import { deadlineAfter, waitUntil } from "../support/device.ts";
import { required } from "../support/failure.ts";
import { isEqual, tell } from "../support/messages.ts";
import { release, retain, selectorName } from "../support/objects.ts";
import type { Part } from "../support/part.ts";
import { COMMON_MODES, DEFAULT_MODE, invalidate, type LoopItem, loopItem, runLoopOf } from "./run-loop.ts";
import { currentThread, detach, threadState } from "./thread.ts";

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

export const performPart: Part = {
  classes: [{ name: "NSObject", category: "NSThreadPerformAdditions", methods: performMethods }],
};
