import { type Address, foundation, type Guest, type GuestTask, objcRuntime } from "@premain/phase/guest";
import { ask, classFor, create, tell } from "../support/messages.ts";
import { window } from "../views/window-state.ts";

export function loadStoryboard(guest: Guest, name: string): GuestTask<Address> {
  return ask(
    guest,
    classFor(guest, "UIStoryboard"),
    "storyboardWithName:bundle:",
    foundation(guest).string(name),
    0,
  );
}

function* delegateWindow(guest: Guest, delegate: Address): GuestTask<Address> {
  return (yield* objcRuntime(guest).respondsTo(delegate, "window"))
    ? yield* ask(guest, delegate, "window")
    : 0;
}

/**
 * Puts a storyboard's initial controller in the delegate's window, which is made if the delegate has none.
 * Gives that window, still hidden, or nil.
 */
export function* makeStoryboardWindow(
  guest: Guest,
  storyboard: Address,
  delegate: Address,
  scene: Address,
): GuestTask<Address> {
  const initial = yield* ask(guest, storyboard, "instantiateInitialViewController");
  if (initial === 0) {
    const name = yield* foundation(guest).textOf(yield* ask(guest, storyboard, "name"));
    foundation(guest).log(
      `Failed to instantiate the default view controller for UIMainStoryboardFile '${name}' - perhaps the designated entry point is not set?`,
    );
    return 0;
  }
  let shown = yield* delegateWindow(guest, delegate);
  if (shown === 0) {
    if (!(yield* objcRuntime(guest).respondsTo(delegate, "setWindow:"))) {
      foundation(guest).log(
        `The ${scene === 0 ? "app" : "scene"} delegate must implement the window property if it wants to use a main storyboard file.`,
      );
      return 0;
    }
    shown = yield* create(guest, "UIWindow");
    yield* tell(guest, delegate, "setWindow:", shown);
  }
  window.windowScene.set(guest, shown, scene);
  yield* tell(guest, shown, "setRootViewController:", initial);
  return shown;
}

/** UIKit shows a storyboard's window itself, or the one that the delegate has put in its place. */
export function* showStoryboardWindow(guest: Guest, made: Address, delegate: Address): GuestTask {
  if (made !== 0) yield* tell(guest, yield* delegateWindow(guest, delegate), "makeKeyAndVisible");
}
