import { InputError } from "@premain/phase";
import { FixedDirectory, FixedFile, isClutter, type TreeNode } from "@premain/vfs";
import type { Entry } from "yauzl";
import { entryName, ZipArchive } from "./archive.ts";

const MIB = 2 ** 20;
/** Files and folders, those that are only implied by a path included. */
const MAX_ENTRIES = 500_000;
const MAX_PATH = 1024;
const MAX_FILE_BYTES = 2048 * MIB - 1;

/** All that may be inflated from one archive. Real apps shrink by a factor of two to five. */
function expansionLimit(archiveSize: number): number {
  return 256 * MIB + 20 * archiveSize;
}

function kindOf(entry: Entry, name: string): "file" | "directory" | "symlink" {
  const unixType = (entry.externalFileAttributes >>> 16) & 0o170000;
  const isDosFolder = (entry.externalFileAttributes & 0x10) !== 0 && entry.uncompressedSize === 0;
  if (name.endsWith("/") || unixType === 0o040000 || isDosFolder) return "directory";
  return unixType === 0o120000 ? "symlink" : "file";
}

/** Builds the folders from the entries' paths, since many archives list none. */
class TreeBuilder {
  readonly root = new FixedDirectory();
  readonly #checksums = new Map<TreeNode, number>();
  #count = 0;

  #place<T extends TreeNode>(directory: FixedDirectory, name: string, node: T): T {
    if (++this.#count > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} files and folders`);
    directory.entries.set(name, node);
    return node;
  }

  directory(names: readonly string[]): FixedDirectory {
    let directory = this.root;
    for (const name of names) {
      const next = directory.child(name) ?? this.#place(directory, name, new FixedDirectory());
      if (!(next instanceof FixedDirectory)) throw new Error(`"${name}" is both a folder and a ${next.kind}`);
      directory = next;
    }
    return directory;
  }

  file(names: readonly string[], file: FixedFile, checksum: number): void {
    const directory = this.directory(names.slice(0, -1));
    const name = names[names.length - 1];
    const earlier = directory.child(name);
    if (earlier === undefined) this.#checksums.set(this.#place(directory, name, file), checksum);
    else if (this.#checksums.get(earlier) !== checksum)
      throw new Error(`it has two different entries named "${names.join("/")}"`);
  }
}

function reasonOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  if (message.startsWith("End of central directory"))
    return "the zip archive is cut short; copy or download it again";
  return code?.startsWith("Z_") || code === "ERR_BUFFER_TOO_LARGE"
    ? "its compressed data is damaged"
    : message;
}

/** A zip file as a read-only tree whose files are inflated when they are first read. `label` names it in errors. */
export function openZip(file: TreeNode, label: string): { root: TreeNode; close(): void } {
  // Before anything is read, so that a change made meanwhile gives the next launch another stamp.
  const archiveStamp = file.stamp();
  const limit = expansionLimit(file.status().size);
  let opened: ReturnType<TreeNode["open"]> | undefined = file.open(false);
  let inflated = 0;

  const close = (): void => {
    opened?.close();
    opened = undefined;
  };

  const load = (archive: ZipArchive, entry: Entry, name: string): Uint8Array => {
    try {
      if (opened === undefined) throw new Error("the target has been closed");
      const size = Math.max(entry.uncompressedSize, entry.compressedSize);
      if (size > MAX_FILE_BYTES) throw new Error("it is larger than 2 GiB");
      if (inflated + size > limit)
        throw new Error(
          `the archive expands past its limit of ${Math.floor(limit / MIB)} MiB; unzip it first`,
        );
      inflated += size;
      return archive.extract(entry);
    } catch (error) {
      throw new InputError(`Cannot read ${name} in ${label}: ${reasonOf(error)}`);
    }
  };

  try {
    const archive = new ZipArchive(opened);
    if (archive.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
    const tree = new TreeBuilder();
    for (const entry of archive.entries()) {
      if (entry.fileNameLength >= MAX_PATH) throw new Error(`an entry's path has ${MAX_PATH} bytes or more`);
      const path = entryName(entry).normalize();
      const names = path.split("/").filter((name) => name !== "" && name !== ".");
      if (names.includes("..")) throw new Error(`the entry "${path}" leads out of the archive`);
      if (names.length === 0 || names.some(isClutter)) continue;
      const kind = kindOf(entry, path);
      if (kind === "directory") {
        tree.directory(names);
        continue;
      }
      const size = entry.uncompressedSize;
      if (kind === "symlink" && size >= MAX_PATH) throw new Error(`the symlink "${path}" is too long`);
      const stamp = archiveStamp && `${archiveStamp}:${entry.relativeOffsetOfLocalHeader}`;
      tree.file(
        names,
        new FixedFile(kind, { size, stamp, load: () => load(archive, entry, path) }),
        entry.crc32,
      );
    }
    return { root: tree.root, close };
  } catch (error) {
    close();
    throw new InputError(`Cannot read ${label}: ${reasonOf(error)}`);
  }
}
