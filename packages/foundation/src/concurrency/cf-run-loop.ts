import {
  type Address,
  abort,
  block,
  blocks,
  bool,
  double,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  id,
  instanceState,
  int,
  long,
  type Methods,
  method,
  none,
  objcRuntime,
  ptr,
  sizeT,
  stringConstants,
  struct,
  uint64,
  unmodelled,
  type ValueOf,
} from "@premain/phase/guest";
import { textsOf } from "../strings/string-lists.ts";
import { constantString, textOf } from "../strings/string-storage.ts";
import { nsString, textFunction } from "../strings/text-methods.ts";
import { absoluteTime, deadlineAfter, deadlineAt } from "../support/device.ts";
import { bridged, callBlock } from "../support/messages.ts";
import {
  deallocating,
  formatPointer,
  isKind,
  newInstance,
  peek,
  release,
  retain,
} from "../support/objects.ts";
import { aliases, type Part, tableOf } from "../support/part.ts";
import {
  COMMON_MODES,
  DEFAULT_MODE,
  invalidate,
  type LoopItem,
  loopItem,
  type RunLoop,
  runLoopOf,
} from "./run-loop.ts";

const loopState = instanceState<{ loop?: RunLoop }>(() => ({}));
const itemState = instanceState<{ item?: LoopItem; context?: Context }>(() => ({}));
const loopObjects = guestState(() => new Map<RunLoop, Record<string, Address>>());

/** A thread's `CFRunLoopRef`, or its `NSRunLoop`. They are two objects. */
export function loopObject(guest: Guest, loop: RunLoop, className: "__NSCFRunLoop" | "NSRunLoop"): Address {
  const objects = loopObjects(guest).get(loop) ?? {};
  loopObjects(guest).set(loop, objects);
  objects[className] ??= objcRuntime(guest).makeImmortal(newInstance(guest, className));
  loopState(guest, objects[className]).loop = loop;
  return objects[className];
}

export function loopOf(guest: Guest, object: Address): RunLoop {
  return peek(guest, loopState, object)?.loop ?? abort(`${formatPointer(object)} is not a run loop`);
}

export function itemOf(guest: Guest, object: Address): LoopItem {
  return (
    peek(guest, itemState, object)?.item ??
    abort(`${formatPointer(object)} is not a run loop source, timer or observer`)
  );
}

export function attachItem(guest: Guest, object: Address, fields: Parameters<typeof loopItem>[0]): Address {
  itemState(guest, object).item = loopItem({ ...fields, object });
  return object;
}

/** For the classes of timers, observers and sources. */
export function loopItemMethods(className: string): Methods {
  return {
    "-isValid": method([], bool, (guest, self) => itemOf(guest, self).valid),
    "-invalidate": method([], none, function* (guest, self) {
      retain(guest, self);
      yield* invalidate(itemOf(guest, self));
      yield* release(guest, self);
    }),
    ...deallocating(className, (guest, self) => {
      const { item } = itemState(guest, self);
      return item && invalidate(item);
    }),
  };
}

/** How the contexts of timers, observers and sources all start. */
const contextLayout = struct("CFRunLoopTimerContext", {
  version: long,
  info: uint64,
  retain: ptr,
  release: ptr,
  describe: ptr,
});
const sourceContextLayout = struct("CFRunLoopSourceContext", {
  common: contextLayout,
  equal: ptr,
  hash: ptr,
  schedule: ptr,
  cancel: ptr,
  perform: ptr,
});
type Context = ValueOf<typeof contextLayout>;

/** What runs when an item fires, and what that holds. */
export type Callout = Pick<LoopItem, "perform" | "dispose">;

/** The block gets the object and, for an observer, the activity. */
export function* blockCallout(guest: Guest, object: Address, code: Address): GuestTask<Callout> {
  const kept = yield* blocks(guest).copy(code);
  return {
    *perform(activity) {
      // The block may invalidate its own timer.
      yield* callBlock(guest, none, blocks(guest).retain(kept), object, activity);
      yield* blocks(guest).release(kept);
    },
    dispose: () => blocks(guest).release(kept),
  };
}

function* functionCallout(
  guest: Guest,
  object: Address,
  address: Address,
  call: (info: bigint, activity: number) => GuestTask,
): GuestTask<Callout> {
  const context =
    address === 0
      ? { version: 0, info: 0n, retain: 0, release: 0, describe: 0 }
      : guest.memory.load(contextLayout, address);
  if (context.retain) context.info = yield* guest.call(context.retain, [uint64], uint64, context.info);
  itemState(guest, object).context = context;
  return {
    perform: (activity) => call(context.info, activity),
    dispose: context.release ? () => guest.call(context.release, [uint64], none, context.info) : undefined,
  };
}

export function attachTimer(
  guest: Guest,
  timer: Address,
  time: number,
  seconds: number,
  callout: Callout,
): Address {
  return attachItem(guest, timer, {
    kind: "timer",
    fireAt: deadlineAt(guest, time),
    interval: Math.ceil(Math.max(seconds, 0) * 1e9),
    repeats: seconds > 0,
    ...callout,
  });
}

export function fireTimeOf(guest: Guest, timer: Address): number {
  return absoluteTime(guest) + Math.min((itemOf(guest, timer).fireAt - guest.clock.now()) / 1e9, 6e10);
}

export function setFireTime(guest: Guest, timer: Address, time: number): void {
  const item = itemOf(guest, timer);
  item.fireAt = deadlineAt(guest, time);
  for (const loop of item.loops) loop.rearm();
}

/** `modes` is one mode or an array of them. */
export function* performBlock(guest: Guest, loop: Address, modes: Address, code: Address): GuestTask {
  const names = isKind(guest, modes, "NSString")
    ? [yield* textOf(guest, modes)]
    : yield* textsOf(guest, modes);
  loopOf(guest, loop).add(loopItem({ kind: "block", ...(yield* blockCallout(guest, 0, code)) }), names);
}

const sourceCallbacks = instanceState(() => ({ schedule: 0, cancel: 0 }));

function* tellSource(
  guest: Guest,
  source: Address,
  event: "schedule" | "cancel",
  loop: Address,
  mode: string,
): GuestTask {
  const [callback, info] = [
    peek(guest, sourceCallbacks, source)?.[event],
    itemState(guest, source).context?.info ?? 0n,
  ];
  if (callback) yield* guest.call(callback, [uint64, id, id], none, info, loop, constantString(guest, mode));
}

function itemFunctions(kind: string): Exports {
  return {
    [`CFRunLoopAdd${kind}`]: textFunction([id, id, nsString], none, (guest, loop, object, mode) => {
      loopOf(guest, loop).add(itemOf(guest, object), [mode]);
      return tellSource(guest, object, "schedule", loop, mode);
    }),
    [`CFRunLoopRemove${kind}`]: textFunction([id, id, nsString], none, function* (guest, loop, object, mode) {
      yield* tellSource(guest, object, "cancel", loop, mode);
      yield* loopOf(guest, loop).remove(itemOf(guest, object), mode);
    }),
    [`CFRunLoopContains${kind}`]: textFunction([id, id, nsString], bool, (guest, loop, object, mode) =>
      loopOf(guest, loop).contains(itemOf(guest, object), mode),
    ),
    [`CFRunLoop${kind}Invalidate`]: bridged("invalidate", [], none),
    [`CFRunLoop${kind}IsValid`]: bridged("isValid", [], bool),
    [`CFRunLoop${kind}GetOrder`]: hostFunction([id], long, (guest, object) => itemOf(guest, object).order),
    [`CFRunLoop${kind}GetContext`]: hostFunction([id, ptr], none, (guest, object, buffer) =>
      guest.memory.store(
        contextLayout,
        buffer,
        itemState(guest, object).context ?? { version: 0, info: 0n, retain: 0, release: 0, describe: 0 },
      ),
    ),
  };
}

const loopFunctions: Exports = {
  CFRunLoopGetCurrent: hostFunction([], id, (guest) => loopObject(guest, runLoopOf(guest), "__NSCFRunLoop")),
  CFRunLoopGetMain: hostFunction([], id, (guest) =>
    loopObject(guest, runLoopOf(guest, guest.threads.main), "__NSCFRunLoop"),
  ),
  CFRunLoopRun: hostFunction([], none, function* (guest) {
    yield* runLoopOf(guest).run({ mode: DEFAULT_MODE, deadline: Infinity });
  }),
  CFRunLoopRunInMode: textFunction([nsString, double, bool], int, (guest, mode, seconds, returnAfterSource) =>
    runLoopOf(guest).run({ mode, deadline: deadlineAfter(guest, seconds), returnAfterSource }),
  ),
  CFRunLoopStop: hostFunction([id], none, (guest, loop) => loopOf(guest, loop).stop()),
  CFRunLoopWakeUp: hostFunction([id], none, (guest, loop) => loopOf(guest, loop).wake()),
  CFRunLoopIsWaiting: hostFunction([id], bool, (guest, loop) => loopOf(guest, loop).isWaiting),
  CFRunLoopCopyCurrentMode: hostFunction([id], id, (guest, loop) => currentModeOf(guest, loop)),
  CFRunLoopAddCommonMode: textFunction([id, nsString], none, (guest, loop, mode) => {
    loopOf(guest, loop).commonModes.add(mode);
  }),
  CFRunLoopPerformBlock: hostFunction([id, id, block], none, performBlock),
};

export function currentModeOf(guest: Guest, loop: Address): Address {
  const mode = loopOf(guest, loop).currentMode;
  return mode === undefined ? 0 : constantString(guest, mode);
}

const creation: Exports = {
  CFRunLoopTimerCreate: hostFunction(
    [ptr, double, double, sizeT, long, ptr, ptr],
    id,
    function* (guest, _allocator, time, seconds, _flags, _order, callback, context) {
      const timer = newInstance(guest, "__NSCFTimer");
      return attachTimer(
        guest,
        timer,
        time,
        seconds,
        yield* functionCallout(guest, timer, context, (info) =>
          guest.call(callback, [id, uint64], none, timer, info),
        ),
      );
    },
  ),
  CFRunLoopTimerCreateWithHandler: hostFunction(
    [ptr, double, double, sizeT, long, block],
    id,
    function* (guest, _allocator, time, seconds, _flags, _order, code) {
      const timer = newInstance(guest, "__NSCFTimer");
      return attachTimer(guest, timer, time, seconds, yield* blockCallout(guest, timer, code));
    },
  ),
  CFRunLoopObserverCreate: hostFunction(
    [ptr, sizeT, bool, long, ptr, ptr],
    id,
    function* (guest, _allocator, activities, repeats, order, callback, context) {
      const observer = newInstance(guest, "__NSCFRunLoopObserver");
      const callout = yield* functionCallout(guest, observer, context, (info, activity) =>
        guest.call(callback, [id, sizeT, uint64], none, observer, activity, info),
      );
      return attachItem(guest, observer, { kind: "observer", activities, repeats, order, ...callout });
    },
  ),
  CFRunLoopObserverCreateWithHandler: hostFunction(
    [ptr, sizeT, bool, long, block],
    id,
    function* (guest, _allocator, activities, repeats, order, code) {
      const observer = newInstance(guest, "__NSCFRunLoopObserver");
      return attachItem(guest, observer, {
        kind: "observer",
        activities,
        repeats,
        order,
        ...(yield* blockCallout(guest, observer, code)),
      });
    },
  ),
  CFRunLoopSourceCreate: hostFunction([ptr, long, ptr], id, function* (guest, _allocator, order, context) {
    const { common, schedule, cancel, perform } = guest.memory.load(sourceContextLayout, context);
    if (common.version !== 0) unmodelled("a port-based CFRunLoopSource");
    const source = newInstance(guest, "__NSCFRunLoopSource");
    Object.assign(sourceCallbacks(guest, source), { schedule, cancel });
    const callout = yield* functionCallout(guest, source, context, function* (info) {
      if (perform) yield* guest.call(perform, [uint64], none, info);
    });
    return attachItem(guest, source, { kind: "source", repeats: true, order, ...callout });
  }),
};

export const cfRunLoopPart: Part = {
  classes: [
    { name: "__NSCFRunLoop", superclass: "__NSCFType" },
    ...["__NSCFRunLoopObserver", "__NSCFRunLoopSource"].map((name) => ({
      name,
      superclass: "__NSCFType",
      methods: () => loopItemMethods(name),
    })),
  ],
  exports: {
    ...stringConstants({
      kCFRunLoopDefaultMode: DEFAULT_MODE,
      NSDefaultRunLoopMode: DEFAULT_MODE,
      kCFRunLoopCommonModes: COMMON_MODES,
      NSRunLoopCommonModes: COMMON_MODES,
    }),
    ...loopFunctions,
    ...creation,
    ...tableOf(["Timer", "Observer", "Source"], itemFunctions),
    CFRunLoopSourceSignal: hostFunction([id], none, (guest, source) => {
      itemOf(guest, source).signalled = true;
    }),
    CFRunLoopObserverGetActivities: hostFunction(
      [id],
      sizeT,
      (guest, observer) => itemOf(guest, observer).activities,
    ),
    ...aliases(
      "CFRunLoopTimerDoesRepeat CFRunLoopObserverDoesRepeat",
      hostFunction([id], bool, (guest, object) => itemOf(guest, object).repeats),
    ),
    CFRunLoopTimerGetNextFireDate: hostFunction([id], double, fireTimeOf),
    CFRunLoopTimerSetNextFireDate: hostFunction([id, double], none, setFireTime),
    CFRunLoopTimerGetInterval: bridged("timeInterval", [], double),
    CFRunLoopTimerGetTolerance: bridged("tolerance", [], double),
    CFRunLoopTimerSetTolerance: bridged("setTolerance:", [double], none),
  },
};
