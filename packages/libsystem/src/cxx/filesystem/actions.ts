// The operations of the standard's [fs.op.funcs] that take more than one call to the file system.
import { posix } from "node:path";
import {
  FileError,
  type FileKind,
  type FileStatus,
  fileSystem,
  type Guest,
  type GuestFileSystem,
  ifPossible,
  isFileError,
  unmodelled,
} from "@premain/phase/guest";
import { childPath, NO_FOLLOW } from "../../files/paths.ts";
import { namesOf, normalPath } from "./elements.ts";

const Copy = { skipExisting: 1, overwrite: 2, update: 4, recursive: 8 } as const;
const CHUNK = 1 << 20;

export function isSameFile(first: FileStatus, second: FileStatus): boolean {
  return first.device === second.device && first.inode === second.inode;
}

export function absolutePath({ workingDirectory }: GuestFileSystem, path: string): string {
  return path.startsWith("/") ? path : childPath(workingDirectory, path);
}

export function weaklyCanonical(files: GuestFileSystem, path: string): string {
  const names = namesOf(path);
  for (let count = names.length; count > 0; count--) {
    const real = ifPossible(() => files.realPath(names.slice(0, count).join("/")));
    if (real !== undefined) return normalPath(names.slice(count).reduce(childPath, real));
  }
  return normalPath(absolutePath(files, path));
}

/** Says whether it was new. */
export function createDirectory(files: GuestFileSystem, path: string): boolean {
  if (ifPossible(() => files.stat(path))?.kind === "directory") return false;
  files.makeDirectory(path);
  return true;
}

export function createDirectories(files: GuestFileSystem, path: string): boolean {
  const parent = posix.dirname(path);
  if (parent !== path && ifPossible(() => files.stat(parent)) === undefined) createDirectories(files, parent);
  return createDirectory(files, path);
}

function kindIfPresent(files: GuestFileSystem, path: string): FileKind | undefined {
  try {
    return files.stat(path, NO_FOLLOW).kind;
  } catch (error) {
    if (isFileError(error) && error.code === "ENOENT") return undefined;
    throw error;
  }
}

/** Gives the number of files removed. */
export function remove(files: GuestFileSystem, path: string, withContents: boolean): number {
  const kind = kindIfPresent(files, path);
  if (kind === undefined) return 0;
  const contents = kind === "directory" && withContents ? files.list(path) : [];
  const count = contents.reduce((sum, { name }) => sum + remove(files, childPath(path, name), true), 1);
  if (kind === "directory") files.removeDirectory(path);
  else files.unlink(path);
  return count;
}

/** Says whether it copied. */
export function copyFile(guest: Guest, from: string, to: string, options: number): boolean {
  const files = fileSystem(guest);
  const source = files.stat(from);
  const existing = ifPossible(() => files.stat(to));
  if (source.kind !== "file" || (existing && existing.kind !== "file")) throw new FileError("ENOTSUP");
  if (existing !== undefined) {
    if (isSameFile(source, existing) || (options & (Copy.skipExisting | Copy.overwrite | Copy.update)) === 0)
      throw new FileError("EEXIST");
    if (options & Copy.skipExisting || (options & Copy.update && source.modified <= existing.modified))
      return false;
  }
  const handles = [files.open(from)];
  try {
    handles.push(files.open(to, { write: true, create: true, truncate: true }));
    const chunk = new Uint8Array(Math.min(source.size, CHUNK));
    for (let at = 0; at < source.size; at += CHUNK)
      handles[1].write(chunk.subarray(0, handles[0].read(chunk, at)), at);
    handles[1].setAttributes({ permissions: source.permissions });
  } finally {
    for (const handle of handles) handle.close();
  }
  guest.work("file-read", source.size, from);
  guest.work("file-write", source.size, to);
  return true;
}

/** With no options, a directory's own files are copied, and not its subdirectories. */
export function copy(guest: Guest, from: string, to: string, options: number, isInside = false): void {
  if (options >= 2 * Copy.recursive)
    unmodelled("std::filesystem::copy with options for links or directories only");
  const files = fileSystem(guest);
  const source = files.stat(from);
  const existing = ifPossible(() => files.stat(to));
  if (source.kind !== "directory")
    copyFile(guest, from, existing?.kind === "directory" ? childPath(to, posix.basename(from)) : to, options);
  else if (existing && isSameFile(source, existing)) throw new FileError("EEXIST");
  else if (options & Copy.recursive || (options === 0 && !isInside)) {
    const entries = files.list(from);
    createDirectory(files, to);
    for (const { name } of entries) copy(guest, childPath(from, name), childPath(to, name), options, true);
  }
}
