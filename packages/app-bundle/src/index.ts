import { basename } from "node:path";
import { isFileError } from "@premain/phase/guest";
import { hostTree, unreadable } from "@premain/vfs";
import { openBareTarget } from "./bare/index.ts";
import type { Programs } from "./bundle-program.ts";
import { type Folder, hostFolder } from "./folder.ts";
import { recognise } from "./recognise.ts";
import type { Target } from "./target.ts";
import { openZip } from "./zip/tree.ts";

export type { Program, Target, TargetKind } from "./target.ts";

function bundleTarget(folder: Folder, close: () => void): Target {
  const { findOthers, ...installation } = recognise(folder);
  let found: Programs | undefined;
  const all = (): Programs => {
    if (found === undefined) {
      found = { programs: [installation.main], skipped: [] };
      findOthers(found);
    }
    return found;
  };
  return {
    ...installation,
    neighbours: false,
    get programs() {
      return all().programs;
    },
    get skipped() {
      return all().skipped;
    },
    close,
  };
}

/**
 * Opens a Mach-O file, or a bundle, `.ipa`, `.xcarchive` or `.xcframework` as a folder or a zip, whatever it is
 * named. Throws an `InputError` with one line that says what is wrong.
 */
export function openTarget(hostPath: string): Target {
  const bare = openBareTarget(hostPath);
  if (bare !== undefined) return bare;
  const source = hostTree(hostPath);
  let zip: ReturnType<typeof openZip> | undefined;
  try {
    if (source.kind === "directory") return bundleTarget(hostFolder(source, hostPath), () => {});
    zip = openZip(source, hostPath);
    // The name matters only when a bundle's contents were zipped without their folder.
    const name = basename(source.path)
      .normalize()
      .replace(/(?<=.)\.(zip|ipa)$/i, "");
    return bundleTarget({ name, root: zip.root, label: hostPath, parent: () => undefined }, zip.close);
  } catch (error) {
    zip?.close();
    throw isFileError(error) ? unreadable(hostPath, error) : error;
  }
}
