import { type Guest, guestProcess, ProcessEnd, Signal } from "@premain/phase/guest";

/** The standard library writes its message, and traps. */
export function fatalError(guest: Guest, reason: string, prefix = "Fatal error"): never {
  const message = reason === "" ? prefix : `${prefix}: ${reason}`;
  guestProcess(guest).write("stderr", `${message}\n`);
  throw new ProcessEnd({ outcome: "aborted", signal: Signal.SIGTRAP, message });
}
