import type { ViewNode } from "@premain/phase";
import {
  dispatch,
  foundation,
  type Guest,
  type GuestTask,
  immediately,
  objcRuntime,
} from "@premain/phase/guest";
import { controller } from "../controllers/controller-state.ts";
import { classNameOf } from "../support/messages.ts";
import { commitFrame, runAfterCommit } from "../views/frame-commit.ts";
import { visibleWindows, window, windows } from "../views/window-state.ts";
import { describeView } from "./view-tree.ts";

/** A launch that ends on a black screen has not crashed, so the app may yet put things right: these are warnings. */
function explainBlackScreen(guest: Guest): void {
  const shown = visibleWindows(guest);
  if (shown.length === 0) {
    guest.report({
      code: "black-screen",
      severity: "warning",
      message: "No window is on screen in the first frame.",
      cause: `A window shows only while it is not hidden and something retains it${windows(guest).needsScene ? ", and in an app with scenes only if it has a windowScene" : ""}.`,
      fix: "Keep the window in the delegate's window property, and send it makeKeyAndVisible.",
    });
  }
  for (const root of shown.map((candidate) => window.rootViewController(guest, candidate))) {
    if (root === 0 || controller.viewIfLoaded(guest, root) !== 0) continue;
    guest.report({
      code: "black-screen",
      severity: "warning",
      message: `The root view controller, ${classNameOf(guest, root)}, has no view, so the first frame is a black screen.`,
      cause: "Its loadView returned without setting self.view.",
      fix: "Assign self.view in loadView, call super, or remove the method.",
    });
  }
}

function* drawFirstFrame(guest: Guest): GuestTask {
  yield* commitFrame(guest);
  const trees: ViewNode[] = [];
  for (const shown of visibleWindows(guest)) trees.push(yield* describeView(guest, shown));
  explainBlackScreen(guest);
  yield* runAfterCommit(guest);
  guest.emit({ type: "first-frame", windows: trees });
}

/** Runs what the launch has put on the main queue, and then commits the first frame. */
export function* reachFirstFrame(guest: Guest): GuestTask {
  let isDrained = false;
  dispatch(guest).enqueue(dispatch(guest).mainQueue, () =>
    immediately(() => {
      isDrained = true;
    }),
  );
  yield* foundation(guest).mainRunLoop.runUntil(() => isDrained);
  yield* objcRuntime(guest).withPool(drawFirstFrame(guest));
}
