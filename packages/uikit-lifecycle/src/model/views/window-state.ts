import { type Address, type Guest, guestState, objcRuntime } from "@premain/phase/guest";
import { layer } from "../quartz/layer-tree.ts";
import { hold } from "../support/messages.ts";
import { type Properties, properties, real, retained, weak } from "../support/properties.ts";
import { layerOf } from "./view-state.ts";

export const window: Properties<{ rootViewController: Address; windowLevel: number; windowScene: Address }> =
  properties({
    rootViewController: retained(),
    windowLevel: real(),
    windowScene: weak(),
  });

interface Windows {
  /** UIKit does not keep a window alive, so one that the app lets go of leaves the screen. */
  readonly created: (() => Address)[];
  key: () => Address;
  /** In an app with scenes, only a window that is given a scene is shown. */
  needsScene: boolean;
}

export const windows: (guest: Guest) => Windows = guestState(() => ({
  created: [],
  key: () => 0,
  needsScene: false,
}));

export function registerWindow(guest: Guest, self: Address): void {
  windows(guest).created.push(objcRuntime(guest).weak(self));
}

/** From back to front. */
export function allWindows(guest: Guest): Address[] {
  const alive = windows(guest).created.map((reference) => hold(guest, reference()));
  return alive.filter(Boolean).sort((a, b) => window.windowLevel(guest, a) - window.windowLevel(guest, b));
}

export function isOnScreen(guest: Guest, self: Address): boolean {
  return (
    !layer.isHidden(guest, layerOf(guest, self)) &&
    (!windows(guest).needsScene || window.windowScene(guest, self) !== 0)
  );
}

export function visibleWindows(guest: Guest): Address[] {
  return allWindows(guest).filter((candidate) => isOnScreen(guest, candidate));
}
