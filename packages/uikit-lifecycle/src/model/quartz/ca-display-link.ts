import {
  type Address,
  type ClassModel,
  double,
  foundation,
  type Guest,
  id,
  method,
  none,
  objcRuntime,
  sel,
  unmodelled,
} from "@premain/phase/guest";
import { ask, classFor, constant, newObject, tell } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { flag, integer, properties, readOnly, real, retained, value } from "../support/properties.ts";
import { mediaTime } from "./ca-animation.ts";

const FRAME_SECONDS = 1 / 60;

const link = properties({
  isPaused: flag(),
  timestamp: readOnly(real()),
  preferredFramesPerSecond: integer(),
  frameInterval: integer(1),
});
const linkTarget = properties({ target: retained(), action: value(sel, 0), isScheduled: flag() });

function scheduleTick(guest: Guest, self: Address): void {
  const objc = objcRuntime(guest);
  foundation(guest).mainRunLoop.schedule(function* () {
    const target = linkTarget.target(guest, self);
    if (target === 0 || !linkTarget.isScheduled(guest, self)) return yield* objc.release(self);
    link.timestamp.set(guest, self, mediaTime(guest));
    if (!link.isPaused(guest, self))
      yield* tell(guest, target, objc.selectorName(linkTarget.action(guest, self)), self);
    scheduleTick(guest, self);
  }, FRAME_SECONDS);
}

export const caDisplayLink: ClassModel = modelClass("CADisplayLink", "NSObject", {
  properties: link,
  methods: () => ({
    "+displayLinkWithTarget:selector:": method([id, sel], id, (guest, cls, target, action) => {
      const created = newObject(guest, cls);
      linkTarget.target.set(guest, created, target);
      linkTarget.action.set(guest, created, action);
      return created;
    }),
    "-addToRunLoop:forMode:": method([id, id], none, function* (guest, self, runLoop) {
      if (runLoop !== (yield* ask(guest, classFor(guest, "NSRunLoop"), "mainRunLoop")))
        unmodelled("a CADisplayLink on a run loop other than the main one");
      if (!linkTarget.isScheduled(guest, self)) scheduleTick(guest, objcRuntime(guest).retain(self));
      linkTarget.isScheduled.set(guest, self, true);
    }),
    "-removeFromRunLoop:forMode:": method([id, id], none, (guest, self) =>
      linkTarget.isScheduled.set(guest, self, false),
    ),
    "-invalidate": method([], none, (guest, self) => linkTarget.target.set(guest, self, 0)),
    "-duration": constant(double, FRAME_SECONDS),
    "-targetTimestamp": method([], double, (guest, self) => link.timestamp(guest, self) + FRAME_SECONDS),
  }),
});
