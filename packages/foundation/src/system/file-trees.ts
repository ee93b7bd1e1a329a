import { FileError, fileSystem, type Guest, type GuestFileSystem, isFileError } from "@premain/phase/guest";
import { joinPath } from "../strings/paths.ts";
import { readBytes, unlessFileError, writeBytesTo } from "./file-access.ts";

export const SKIPS = { descendants: 1, hidden: 4 } as const;

export const NO_FOLLOW = { noFollow: true };

/** Paths relative to the folder, each folder before its contents. */
export function subpaths(files: GuestFileSystem, folder: string, options = 0): string[] {
  return files
    .list(folder)
    .filter(({ name }) => !(options & SKIPS.hidden && name.startsWith(".")))
    .flatMap(({ name, kind }) => {
      const descends = kind === "directory" && !(options & SKIPS.descendants);
      return [
        name,
        ...(descends ? subpaths(files, `${folder}/${name}`, options) : []).map((inner) => `${name}/${inner}`),
      ];
    });
}

export function removeTree(files: GuestFileSystem, path: string): void {
  if (files.stat(path, NO_FOLLOW).kind !== "directory") {
    files.unlink(path);
    return;
  }
  for (const { name } of files.list(path)) removeTree(files, `${path}/${name}`);
  files.removeDirectory(path);
}

function requireAbsent(files: GuestFileSystem, path: string): void {
  if (unlessFileError(() => files.stat(path, NO_FOLLOW))) throw new FileError("EEXIST");
}

export function copyTree(guest: Guest, from: string, to: string): void {
  const files = fileSystem(guest);
  const isFolder = files.stat(from, NO_FOLLOW).kind === "directory";
  requireAbsent(files, to);
  for (const inner of ["", ...(isFolder ? subpaths(files, from) : [])]) {
    const [source, copy] = [joinPath(from, inner), joinPath(to, inner)];
    const { kind } = files.stat(source, NO_FOLLOW);
    if (kind === "directory") files.makeDirectory(copy);
    else if (kind === "symlink") files.symlink(files.readLink(source), copy);
    else writeBytesTo(guest, copy, readBytes(guest, source));
  }
}

export function moveTree(guest: Guest, from: string, to: string): void {
  const files = fileSystem(guest);
  requireAbsent(files, to);
  try {
    files.rename(from, to);
  } catch (error) {
    if (!isFileError(error) || error.code !== "EXDEV") throw error;
    copyTree(guest, from, to);
    removeTree(files, from);
  }
}
