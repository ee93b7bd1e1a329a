import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { InputError, plainReason } from "@premain/phase";

/** Writes a named output whole or not at all, so that a failure leaves an earlier file as it was. */
export function writeWhole(path: string, contents: string | Uint8Array): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A device or a pipe, such as /dev/stdout, cannot be replaced.
    if (existing && !existing.isFile()) {
      writeFileSync(path, contents);
      return;
    }
    const destination = existing ? realpathSync(path) : path;
    const partial = `${destination}.${process.pid}.partial`;
    // With a listener, a signal waits for the event loop, and so for this synchronous write to end.
    const exitLater = (): never => process.exit(130);
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, exitLater);
    try {
      writeFileSync(partial, contents, { flag: "wx", mode: existing?.mode });
      renameSync(partial, destination);
    } finally {
      rmSync(partial, { force: true });
      for (const signal of ["SIGINT", "SIGTERM"]) process.off(signal, exitLater);
    }
  } catch (error) {
    throw new InputError(`Cannot write ${path}: ${plainReason(error)}`);
  }
}
