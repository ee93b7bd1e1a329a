import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { isFileError } from "@premain/phase/guest";
import { createDevice, type DeviceOptions } from "@premain/vfs";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../../fixtures/scratch.ts";

export type Tree = Record<string, string | Uint8Array | { link: string } | null>;

/** `null` is a folder. */
export function writeTree(root: string, tree: Tree) {
  for (const [name, value] of Object.entries(tree)) {
    const path = join(root, name);
    fs.mkdirSync(value === null ? path : dirname(path), { recursive: true });
    if (typeof value === "string" || value instanceof Uint8Array) fs.writeFileSync(path, value);
    else if (value !== null) fs.symlinkSync(value.link, path);
  }
  return root;
}

export function readTree(root: string): Tree {
  return Object.fromEntries(
    fs.readdirSync(root, { withFileTypes: true }).flatMap((entry): [string, Tree[string]][] => {
      const path = join(root, entry.name);
      if (entry.isSymbolicLink()) return [[entry.name, { link: fs.readlinkSync(path) }]];
      if (entry.isFile()) return [[entry.name, fs.readFileSync(path, "utf8")]];
      const inner = Object.entries(readTree(path));
      return [
        [entry.name, null],
        ...inner.map(([name, value]): [string, Tree[string]] => [`${entry.name}/${name}`, value]),
      ];
    }),
  );
}

/** A new folder, removed when the test ends. */
export function folderWith(tree: Tree = {}) {
  return writeTree(fs.realpathSync.native(scratchFolder()), tree);
}

export function guestOn(options: Partial<DeviceOptions>, workingDirectory = "/home") {
  const device = createDevice({ mounts: [], ...options });
  onTestFinished(device.close);
  const files = device.fileSystem({
    home: "/home",
    temporary: "/scratch",
    workingDirectory,
    now: () => 1000,
    fillRandom: (bytes) => bytes.fill(7),
  });
  return { device, files };
}

/** The result, or the name of the `errno`. */
export function outcome<T>(operation: () => T) {
  try {
    return operation();
  } catch (error) {
    if (isFileError(error) || (error instanceof Error && "syscall" in error))
      return (error as NodeJS.ErrnoException).code;
    throw error;
  }
}

export const text = (bytes: Uint8Array | undefined) => bytes && Buffer.from(bytes).toString();

/** The start of an arm64 Mach-O file, which is all that recognising one needs. */
export function machO(kind: "executable" | "dylib") {
  return new Uint8Array(
    new Uint32Array([0xfeedfacf, 0x100000c, 0, kind === "executable" ? 2 : 6, 0, 0, 0, 0]).buffer,
  );
}

/** Making a symlink needs a privilege there. */
export const ON_WINDOWS = process.platform === "win32";
