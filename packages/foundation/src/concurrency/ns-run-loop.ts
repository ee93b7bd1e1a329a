import {
  type Address,
  block,
  bool,
  type Guest,
  type GuestTask,
  id,
  immediately,
  type Methods,
  method,
  none,
  ptr,
} from "@premain/phase/guest";
import { timeOf } from "../dates/date.ts";
import { makeStrings } from "../strings/string-lists.ts";
import { constantString } from "../strings/string-storage.ts";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { absoluteTime, deadlineAt } from "../support/device.ts";
import { required } from "../support/failure.ts";
import { ask, forwardsTo, send, tell } from "../support/messages.ts";
import { classNamed, withFactories } from "../support/objects.ts";
import type { Part } from "../support/part.ts";
import { delegateAccessors } from "../support/record.ts";
import { DEFAULT_MODE, runLoopOf } from "./run-loop.ts";
import {
  attachItem,
  currentModeOf,
  itemOf,
  loopItemMethods,
  loopObject,
  loopOf,
  performBlock,
} from "./run-loop-objects.ts";

export function* deadlineOf(guest: Guest, date: Address): GuestTask<number> {
  return deadlineAt(guest, yield* timeOf(guest, date));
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
    { name: "NSPort", superclass: "NSObject", methods: portMethods },
    { name: "NSMachPort", superclass: "NSPort" },
  ],
};
