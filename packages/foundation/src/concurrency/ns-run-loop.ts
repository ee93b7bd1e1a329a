import {
  type Address,
  block,
  bool,
  type CTypes,
  double,
  type Guest,
  type GuestTask,
  id,
  immediately,
  type Methods,
  method,
  none,
  objcRuntime,
  ptr,
  sel,
} from "@premain/phase/guest";
import { makeDate, timeOf } from "../dates/date.ts";
import { makeStrings } from "../strings/string-lists.ts";
import { constantString } from "../strings/string-storage.ts";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { absoluteTime, deadlineAt } from "../support/device.ts";
import { required } from "../support/failure.ts";
import { ask, forwardsTo, send, tell } from "../support/messages.ts";
import {
  autorelease,
  classNamed,
  clusterAllocation,
  keepAlive,
  newInstance,
  selectorName,
  withFactories,
} from "../support/objects.ts";
import type { Part } from "../support/part.ts";
import { delegateAccessors, properties, scalar, strong } from "../support/record.ts";
import { DEFAULT_MODE, invalidate, runLoopOf } from "./run-loop.ts";
import {
  attachItem,
  attachTimer,
  blockCallout,
  type Callout,
  currentModeOf,
  fireTimeOf,
  itemOf,
  loopItemMethods,
  loopObject,
  loopOf,
  performBlock,
  setFireTime,
} from "./run-loop-objects.ts";

const timerSettings = properties({ tolerance: scalar(double, 0) });
const timerTarget = properties({ target: strong, userInfo: strong });
/** A repeating `NSTimer` is never faster than this, in seconds. */
const SHORTEST_INTERVAL = 0.0001;

export function* deadlineOf(guest: Guest, date: Address): GuestTask<number> {
  return deadlineAt(guest, yield* timeOf(guest, date));
}

/** With a selector of 0, the target is an invocation. */
function* targetCallout(
  guest: Guest,
  timer: Address,
  target: Address,
  selector: Address,
  userInfo: Address,
): GuestTask<Callout> {
  yield* timerTarget.assign(guest, timer, { target, userInfo });
  return {
    perform: () =>
      tell(guest, keepAlive(guest, target), selector === 0 ? "invoke" : selectorName(guest, selector), timer),
    *dispose() {
      yield* timerTarget.assign(guest, timer, { target: 0, userInfo: 0 });
    },
  };
}

function timerMethods(): Methods {
  function* start(
    guest: Guest,
    timer: Address,
    date: Address,
    seconds: number,
    repeats: boolean,
    callout: Callout,
  ): GuestTask<Address> {
    return attachTimer(
      guest,
      timer,
      yield* timeOf(guest, date),
      repeats ? Math.max(seconds, SHORTEST_INTERVAL) : 0,
      callout,
    );
  }
  /** `+timerWithTimeInterval:…` and its scheduled twin, which send an initializer the date and their own arguments. */
  const factories = (
    suffix: string,
    parameters: CTypes,
    initialize: (
      guest: Guest,
      timer: Address,
      date: Address,
      seconds: number,
      args: unknown[],
    ) => GuestTask<Address>,
  ): Methods => {
    function* create(guest: Guest, cls: Address, ...[seconds, ...args]: unknown[]): GuestTask<Address> {
      const date = makeDate(guest, absoluteTime(guest) + Number(seconds));
      return autorelease(
        guest,
        yield* initialize(guest, yield* send(guest, cls, "alloc"), date, Number(seconds), args),
      );
    }
    return {
      [`+timerWithTimeInterval:${suffix}`]: method([double, ...parameters], id, create),
      [`+scheduledTimerWithTimeInterval:${suffix}`]: method(
        [double, ...parameters],
        id,
        function* (guest, cls, ...args) {
          const timer = yield* create(guest, cls, ...args);
          yield* tell(
            guest,
            loopObject(guest, runLoopOf(guest), "NSRunLoop"),
            "addTimer:forMode:",
            timer,
            constantString(guest, DEFAULT_MODE),
          );
          return timer;
        },
      ),
    };
  };
  const sending = (suffix: string, parameters: CTypes): Methods =>
    factories(suffix, parameters, (guest, timer, date, seconds, args) =>
      objcRuntime(guest).send<CTypes, Address>(
        timer,
        `initWithFireDate:interval:${suffix}`,
        [id, double, ...parameters],
        id,
        date,
        seconds,
        ...args,
      ),
    );
  return {
    ...clusterAllocation({ NSTimer: (guest) => newInstance(guest, "__NSCFTimer") }),
    ...loopItemMethods("NSTimer"),
    ...timerSettings.accessors(),
    ...sending("target:selector:userInfo:repeats:", [id, sel, id, bool]),
    ...sending("repeats:block:", [bool, block]),
    ...factories(
      "invocation:repeats:",
      [id, bool],
      function* (guest, timer, date, seconds, [invocation, repeats]) {
        yield* tell(guest, Number(invocation), "retainArguments");
        return yield* start(
          guest,
          timer,
          date,
          seconds,
          Boolean(repeats),
          yield* targetCallout(guest, timer, Number(invocation), 0, 0),
        );
      },
    ),
    "-initWithFireDate:interval:target:selector:userInfo:repeats:": method(
      [id, double, id, sel, id, bool],
      id,
      function* (guest, self, date, seconds, target, selector, userInfo, repeats) {
        return yield* start(
          guest,
          self,
          date,
          seconds,
          repeats,
          yield* targetCallout(guest, self, target, selector, userInfo),
        );
      },
    ),
    "-initWithFireDate:interval:repeats:block:": method(
      [id, double, bool, block],
      id,
      function* (guest, self, date, seconds, repeats, code) {
        return yield* start(guest, self, date, seconds, repeats, yield* blockCallout(guest, self, code));
      },
    ),
    "-userInfo": method([], id, (guest, self) => timerTarget(guest, self).userInfo),
    "-timeInterval": method([], double, (guest, self) => itemOf(guest, self).interval / 1e9),
    "-fireDate": method([], id, (guest, self) => makeDate(guest, fireTimeOf(guest, self))),
    "-setFireDate:": method([id], none, function* (guest, self, date) {
      setFireTime(guest, self, yield* timeOf(guest, date));
    }),
    "-fire": method([], none, function* (guest, self) {
      const item = itemOf(guest, keepAlive(guest, self));
      if (item.valid) yield* item.perform(0);
      if (!item.repeats) yield* invalidate(item);
    }),
  };
}

function runLoopMethods(): Methods {
  function* runMode(guest: Guest, self: Address, mode: string, date: Address): GuestTask<boolean> {
    const loop = loopOf(guest, self);
    if (loop.isEmpty(mode)) return false;
    yield* loop.run({ mode, deadline: yield* deadlineOf(guest, date), returnAfterSource: true });
    return true;
  }
  function* runUntil(guest: Guest, self: Address, date: Address): GuestTask {
    const time = yield* timeOf(guest, date);
    while (
      (yield* ask(guest, self, "runMode:beforeDate:", constantString(guest, DEFAULT_MODE), date)) &&
      absoluteTime(guest) < time
    );
  }
  const add = textMethod([id, nsString], none, (guest, self, object, mode) =>
    loopOf(guest, self).add(itemOf(guest, required(object)), [mode]),
  );
  return {
    "+currentRunLoop": method([], id, (guest) => loopObject(guest, runLoopOf(guest), "NSRunLoop")),
    "+mainRunLoop": method([], id, (guest) =>
      loopObject(guest, runLoopOf(guest, guest.threads.main), "NSRunLoop"),
    ),
    "-getCFRunLoop": method([], ptr, (guest, self) =>
      loopObject(guest, loopOf(guest, self), "__NSCFRunLoop"),
    ),
    "-currentMode": method([], id, currentModeOf),
    "-addTimer:forMode:": add,
    "-addPort:forMode:": add,
    "-removePort:forMode:": textMethod([id, nsString], none, (guest, self, port, mode) =>
      loopOf(guest, self).remove(itemOf(guest, port), mode),
    ),
    "-runMode:beforeDate:": textMethod([nsString, id], bool, runMode),
    "-acceptInputForMode:beforeDate:": forwardsTo("runMode:beforeDate:", [id, id], none),
    "-runUntilDate:": method([id], none, runUntil),
    "-run": method([], none, function* (guest, self) {
      yield* runUntil(guest, self, yield* send(guest, classNamed(guest, "NSDate"), "distantFuture"));
    }),
    "-performInModes:block:": method([id, block], none, function* (guest, self, modes, code) {
      yield* performBlock(guest, self, modes, code);
      loopOf(guest, self).wake();
    }),
    "-performBlock:": method([block], none, (guest, self, code) =>
      tell(guest, self, "performInModes:block:", makeStrings(guest, [DEFAULT_MODE]), code),
    ),
  };
}

/** A port is a source that nothing signals. Apps add one to keep a run loop from finishing. */
function portMethods(): Methods {
  return withFactories("port", [""], {
    ...loopItemMethods("NSPort"),
    ...delegateAccessors(),
    "-init": method([], id, (guest, self) =>
      attachItem(guest, self, { kind: "source", repeats: true, perform: () => immediately(() => {}) }),
    ),
    "-removeFromRunLoop:forMode:": method([id, id], none, (guest, self, loop, mode) =>
      tell(guest, loop, "removePort:forMode:", self, mode),
    ),
    "-scheduleInRunLoop:forMode:": method([id, id], none, (guest, self, loop, mode) =>
      tell(guest, loop, "addPort:forMode:", self, mode),
    ),
  });
}

export const runLoopPart: Part = {
  classes: [
    { name: "NSRunLoop", superclass: "NSObject", methods: runLoopMethods },
    { name: "NSTimer", superclass: "NSObject", methods: timerMethods },
    { name: "__NSCFTimer", superclass: "NSTimer" },
    { name: "NSPort", superclass: "NSObject", methods: portMethods },
    { name: "NSMachPort", superclass: "NSPort" },
  ],
};
