import {
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostSymbol,
  type SystemSymbol,
} from "@premain/phase/guest";

export const RET = 0xd65f03c0;

/** Like {@link named}, for definitions that need to know their names. */
export function eachNamed(names: string, define: (name: string) => SystemSymbol): Exports {
  return Object.fromEntries(names.split(" ").map((name) => [name, define(name)]));
}

/** A function written in arm64, for what depends on the CPU's own state or arithmetic. */
export function machineCode(...words: number[]): SystemSymbol {
  return hostSymbol((guest, name) => guest.addCode(name, words));
}

/** A module that few programs need, and so is loaded by the first call that does. */
export function lazyModule<T>(load: () => Promise<T>): (guest: Guest) => GuestTask<T> {
  const state = guestState((): { module?: T } => ({}));
  return function* (guest) {
    const loaded = state(guest);
    loaded.module ??= yield* guest.await(load());
    return loaded.module;
  };
}
