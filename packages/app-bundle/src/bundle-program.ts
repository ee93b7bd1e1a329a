import { posix } from "node:path";
import { type Diagnostic, InputError, isInputError } from "@premain/phase";
import { isFileError } from "@premain/phase/guest";
import { type TreeReader, unreadable } from "@premain/vfs";
import { binaryKind, describeForeign } from "./bare/sniff.ts";
import { type Bundle, isPlistError, type PlistDictionary, readBundle, stringAt } from "./plist/index.ts";
import type { Program } from "./target.ts";

/** Reads `Info.plist`, which may be absent. `label` names the bundle in errors. */
export function infoOf(bundle: Bundle, label: string): PlistDictionary {
  try {
    return bundle.info;
  } catch (error) {
    throw isPlistError(error)
      ? new InputError(`Cannot read the Info.plist of ${label}: ${error.message}`)
      : error;
  }
}

/** Why a file is missing, where its folder shows that. */
export function whyMissing(files: TreeReader, path: string): string {
  const isLink = files.node(posix.dirname(path))?.child(posix.basename(path))?.kind === "symlink";
  return isLink ? " (it is a symlink to nothing in the bundle; copy the bundle with `cp -RL`)" : "";
}

/** The executable of a bundle. Throws an `InputError` that says what is wrong with it. */
export function programOf(files: TreeReader, path: string, label: string): Program {
  try {
    return findProgram(files, path, label);
  } catch (error) {
    throw isFileError(error) ? unreadable(`the executable of ${label}`, error) : error;
  }
}

function findProgram(files: TreeReader, path: string, label: string): Program {
  const bundle = readBundle(files, path);
  const isNamed = stringAt(infoOf(bundle, label), "CFBundleExecutable") !== undefined;
  const wanted = posix.relative(path, bundle.executablePath);
  const [file, found] = [files.node(bundle.executablePath), files.stat(bundle.executablePath)];
  if (file === undefined || found?.kind !== "file") {
    const { infoPath, executablePath } = bundle;
    if (isNamed)
      throw new InputError(`${label} lacks its executable, "${wanted}"${whyMissing(files, executablePath)}`);
    if (stringAt(bundle.info, "CFBundlePackageType") === "dSYM")
      throw new InputError(`${label} holds only debug symbols; name the program that they describe`);
    if (files.stat(infoPath)) throw new InputError(`The Info.plist of ${label} has no CFBundleExecutable`);
    throw new InputError(`${label} has no ${posix.relative(path, infoPath)}${whyMissing(files, infoPath)}`);
  }

  const name = posix.basename(found.realPath).normalize();
  const differsInCase =
    name !== wanted.normalize() && name.toLowerCase() === wanted.normalize().toLowerCase();
  if (isNamed && bundle.layout === "flat" && differsInCase)
    throw new InputError(
      `${label} names its executable "${wanted}" but the file is "${name}"; on iOS, letter case matters`,
    );
  const kind = binaryKind(file);
  if (kind === undefined) {
    const actual = describeForeign(file);
    throw new InputError(`The executable of ${label}, "${wanted}", is ${actual ?? "not a Mach-O file"}`);
  }
  const isLibrary = kind === "library";
  return { name, path: found.realPath, bundle: isLibrary ? undefined : path, isLibrary };
}

/** Where an app keeps the other programs that ship inside it. */
const EMBEDDING_FOLDERS = [
  ...["PlugIns", "Extensions", "Watch", "AppClips", "Frameworks", "Helpers", "XPCServices"],
  ...["Library/LoginItems", "Library/SystemExtensions"],
];

export interface Programs {
  readonly programs: Program[];
  readonly skipped: Diagnostic[];
}

/** Adds a program, or else a warning that says why it cannot be read. */
export function collect({ programs, skipped }: Programs, find: () => Program): void {
  try {
    programs.push(find());
  } catch (error) {
    if (!isInputError(error)) throw error;
    skipped.push({ code: "not-checked", severity: "warning", message: error.message });
  }
}

/** Adds the programs inside a bundle, at any depth. */
export function findEmbedded(files: TreeReader, bundlePath: string, found: Programs): void {
  // A set is walked as it grows, and real paths end any loop of symlinks.
  const bundles = new Set([bundlePath]);
  for (const path of bundles) {
    if (path !== bundlePath) collect(found, () => programOf(files, path, posix.relative(bundlePath, path)));
    const { contentsPath } = readBundle(files, path);
    for (const folder of EMBEDDING_FOLDERS) {
      for (const name of files.list(`${contentsPath}/${folder}`) ?? []) {
        const nested =
          /\.(app|appex|xpc|systemextension)$/i.test(name) && files.stat(`${contentsPath}/${folder}/${name}`);
        if (nested && nested.kind === "directory") bundles.add(nested.realPath);
      }
    }
  }
}
