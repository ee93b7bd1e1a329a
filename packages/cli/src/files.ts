import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, plainReason } from "@premain/phase";

/** The file that a path leads to, or would create. */
function destinationOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** Refuses an output that would replace an input or another output. An option that was not given is `undefined`. */
export function refuseOverwriting(
  inputs: readonly (string | undefined)[],
  outputs: readonly (string | undefined)[],
): void {
  const taken = new Set(inputs.filter((path) => path !== undefined).map(destinationOf));
  for (const output of outputs.filter((path) => path !== undefined)) {
    const destination = destinationOf(output);
    if (taken.has(destination)) throw new InputError(`${output} is named twice, and would be overwritten`);
    taken.add(destination);
  }
}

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
