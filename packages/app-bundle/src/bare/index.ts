import { posix } from "node:path";
import { InputError } from "@premain/phase";
import { isFileError } from "@premain/phase/guest";
import { hostTree, toGuestPath, unreadable } from "@premain/vfs";
import type { Target } from "../target.ts";
import { binaryKind, describeForeign, isZip } from "./sniff.ts";

export type { Program, Target, TargetKind } from "../target.ts";

/**
 * The part of `openTarget` that needs no zip or plist library. Gives `undefined` for a folder or a zip archive,
 * and throws an `InputError` for any other file that is not Mach-O.
 */
export function openBareTarget(hostPath: string): Target | undefined {
  const root = hostTree(hostPath);
  try {
    if (root.kind === "directory" || isZip(root)) return undefined;
    const kind = binaryKind(root);
    if (kind === undefined) {
      const actual = describeForeign(root);
      throw new InputError(
        `${hostPath} is not a Mach-O file, a bundle or an .ipa${actual ? `: it is ${actual}` : ""}`,
      );
    }
    const path = toGuestPath(root.path);
    const main = { name: posix.basename(path), path, isLibrary: kind === "library" };
    const mounts = [{ guest: path, root }];
    return {
      kind: "mach-o",
      name: main.name,
      mounts,
      neighbours: true,
      main,
      programs: [main],
      skipped: [],
      close() {},
    };
  } catch (error) {
    throw isFileError(error) ? unreadable(hostPath, error) : error;
  }
}
