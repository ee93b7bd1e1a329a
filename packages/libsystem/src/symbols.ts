import {
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostSymbol,
  ProcessEnd,
  type SystemSymbol,
} from "@premain/phase/guest";

export const RET = 0xd65f03c0;

/** One definition under each of the names, which spaces separate. */
export function named(names: string, symbol: SystemSymbol): Exports {
  // With no prototype, V8 derives no shape for the table, which shows in start-up time.
  const table: Record<string, SystemSymbol> = Object.create(null);
  for (const name of names.split(" ")) table[name] = symbol;
  return table;
}

/** Like {@link named}, for definitions that need to know their names. */
export function eachNamed(names: string, define: (name: string) => SystemSymbol): Exports {
  return Object.fromEntries(names.split(" ").map((name) => [name, define(name)]));
}

/** A function written in arm64, for what depends on the CPU's own state or arithmetic. */
export function machineCode(...words: number[]): SystemSymbol {
  return hostSymbol((guest, name) => guest.addCode(name, words));
}

/** Notes a rule that stands in for something that depends on the device. */
export function assume(guest: Guest, message: string): void {
  guest.report({ code: "assumed", severity: "note", message });
}

/** Stops the launch at one of the model's stated limits. */
export function limitReached(message: string): never {
  throw new ProcessEnd({ outcome: "limit", message });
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
