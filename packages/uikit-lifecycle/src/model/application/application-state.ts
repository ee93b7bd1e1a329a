import { type Address, type Guest, guestState } from "@premain/phase/guest";

/** `UIApplicationState`. */
export const ApplicationState = { active: 0, inactive: 1, background: 2 } as const;

interface Running {
  /** Nil until `UIApplicationMain` makes it. */
  application: Address;
  /** The app's one scene, or nil in an app without scenes. */
  scene: Address;
  state: number;
  firstResponder: () => Address;
}

export const running: (guest: Guest) => Running = guestState(() => ({
  application: 0,
  scene: 0,
  state: ApplicationState.inactive,
  firstResponder: () => 0,
}));

export const sharedApplication = (guest: Guest): Address => running(guest).application;
