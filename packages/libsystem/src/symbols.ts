import { type Exports, type Guest, hostSymbol, type SystemSymbol } from "@premain/phase/guest";

export const RET = 0xd65f03c0;

/** One definition under each of the names, which spaces separate. */
export function named(names: string, symbol: SystemSymbol): Exports {
  return Object.fromEntries(names.split(" ").map((name) => [name, symbol]));
}

/** A function written in arm64, for what depends on the CPU's own state or arithmetic. */
export function machineCode(...words: number[]): SystemSymbol {
  return hostSymbol((guest, name) => guest.addCode(name, words));
}

/** Notes a rule that stands in for something that depends on the device. */
export function assume(guest: Guest, message: string): void {
  guest.report({ code: "assumed", severity: "note", message });
}
