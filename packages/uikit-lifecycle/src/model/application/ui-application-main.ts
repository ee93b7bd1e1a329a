import {
  type Address,
  type Exports,
  foundation,
  type Guest,
  type GuestTask,
  guestProcess,
  hostFunction,
  id,
  int,
  objcRuntime,
  ProcessEnd,
  ptr,
  RunLoopActivity,
  unmodelled,
} from "@premain/phase/guest";
import { launchPlan } from "../../launch-plan.ts";
import { optionalText } from "../support/messages.ts";
import { commitFrame, runAfterCommit } from "../views/frame-commit.ts";
import { afterCommit } from "../views/view-state.ts";
import { EVENT_HANDLERS } from "./app-events.ts";
import { reachFirstFrame } from "./first-frame.ts";
import { launch } from "./launch.ts";
import { armWatchdog, disarmWatchdog } from "./watchdog.ts";

/** Core Animation's place among the run loop's observers. */
const COMMIT_ORDER = 2_000_000;
/** How long the run loop runs around each event, in nanoseconds. */
const PAUSE = 1e9;

function* deliverEvents(guest: Guest): GuestTask {
  const { events } = guestProcess(guest);
  const { mainRunLoop } = foundation(guest);
  mainRunLoop.observe(RunLoopActivity.beforeWaiting | RunLoopActivity.exit, COMMIT_ORDER, function* () {
    yield* commitFrame(guest);
    if (afterCommit(guest).length > 0) mainRunLoop.wake();
    yield* runAfterCommit(guest);
  });
  const pause = (): GuestTask<boolean> => mainRunLoop.runUntil(() => false, guest.clock.now() + PAUSE);
  for (const event of events) {
    armWatchdog(guest, "scene-update");
    yield* pause();
    yield* objcRuntime(guest).withPool(EVENT_HANDLERS[event](guest));
    if (event === "terminate") return;
  }
  if (events.length > 0) yield* pause();
}

function* applicationMain(
  guest: Guest,
  _argc: number,
  _argv: Address,
  principal: Address,
  delegate: Address,
): GuestTask<never> {
  // A program outside a bundle has no Info.plist, and so nothing to plan.
  const plan =
    launchPlan.optional(guest) ??
    (guestProcess(guest).bundle === undefined ? {} : unmodelled("UIApplicationMain without a launch plan"));
  const names = {
    principal: yield* optionalText(guest, principal),
    delegate: yield* optionalText(guest, delegate),
  };
  armWatchdog(guest, "scene-create");
  yield* objcRuntime(guest).withPool(launch(guest, plan, names));
  yield* reachFirstFrame(guest);
  disarmWatchdog(guest);
  yield* deliverEvents(guest);
  throw new ProcessEnd({ outcome: "first-frame" });
}

export const uiApplicationH: Exports = {
  UIApplicationMain: hostFunction([int, ptr, id, id], int, applicationMain),
};
