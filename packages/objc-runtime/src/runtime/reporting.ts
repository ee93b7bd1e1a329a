import type { Diagnostic } from "@premain/phase";
import { abort, type Guest, guestProcess } from "@premain/phase/guest";

/** Logs as `_objc_inform` does. */
export function inform(guest: Guest, message: string): void {
  const process = guestProcess(guest);
  process.write("stderr", `objc[${process.pid}]: ${message}\n`);
}

/** Logs and aborts, as `_objc_fatal` does. */
export function fatal(guest: Guest, message: string, diagnostic?: Diagnostic): never {
  inform(guest, message);
  return abort(message, diagnostic);
}
