import * as fs from "node:fs";
import { type FileAttributes, FileError, type FileErrorCode } from "@premain/phase/guest";
import type { NodeStatus, OpenNode } from "./node.ts";

export const ON_WINDOWS: boolean = process.platform === "win32";

const SAME_CODES = [
  ...["EACCES", "EBADF", "EBUSY", "EEXIST", "EFBIG", "EINVAL", "EISDIR", "ELOOP", "EMFILE", "ENAMETOOLONG"],
  ...["ENOENT", "ENOSPC", "ENOTDIR", "ENOTEMPTY", "ENOTSUP", "EPERM", "EROFS", "EXDEV"],
];
const OTHER_CODES: Readonly<Record<string, FileErrorCode>> = {
  EDQUOT: "ENOSPC",
  ENFILE: "EMFILE",
  ERR_FS_FILE_TOO_LARGE: "EFBIG",
  ERR_OUT_OF_RANGE: "EINVAL",
};

/** Runs a call of `node:fs`, and turns its failure into the guest's, which names no host path. */
export function onHost<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new FileError(SAME_CODES.includes(code) ? (code as FileErrorCode) : (OTHER_CODES[code] ?? "EIO"));
  }
}

/** Node sets a time from a double, so the digits below a microsecond are rounding, and differ between its versions. */
function wholeMicroseconds(nanoseconds: bigint): bigint {
  return nanoseconds - (((nanoseconds % 1000n) + 1000n) % 1000n);
}

export function statusOf(stats: fs.BigIntStats): NodeStatus {
  // Windows has no search permission.
  const searchable = ON_WINDOWS && stats.isDirectory() ? 0o311 : 0;
  return {
    identity: `${stats.dev}:${stats.ino}`,
    size: Number(stats.size),
    links: Number(stats.nlink),
    permissions: (Number(stats.mode) & 0o7777) | searchable,
    accessed: wholeMicroseconds(stats.atimeNs),
    modified: wholeMicroseconds(stats.mtimeNs),
    changed: stats.ctimeNs,
    created: stats.birthtimeNs,
  };
}

/** File systems keep times as coarsely as this, so a younger file could change again and keep its times. */
const SETTLED_MILLISECONDS = 2000;

/** Differs after any change to the file, even one that keeps its size and restores its modification time. */
export function stampOf({ dev, ino, size, mtimeNs, ctimeNs, ctimeMs }: fs.BigIntStats): string | undefined {
  const isSettled = Date.now() - Number(ctimeMs) > SETTLED_MILLISECONDS;
  return isSettled ? [dev, ino, size, mtimeNs, ctimeNs].join(":") : undefined;
}

/** A guest never makes a set-user-ID or set-group-ID file on the host. */
export function hostMode(permissions: number): number {
  return permissions & 0o1777;
}

/** Node takes a negative number of seconds for "now", but keeps a string's value. */
function toSeconds(nanoseconds: bigint): string {
  return String(Number(nanoseconds / 1000n) / 1e6 + 5e-7);
}

export function applyAttributes(
  { permissions, accessed, modified }: Partial<FileAttributes>,
  present: NodeStatus,
  setMode: (mode: number) => void,
  setTimes: (accessed: string, modified: string) => void,
): void {
  onHost(() => {
    if (permissions !== undefined) setMode(hostMode(permissions));
    if (accessed === undefined && modified === undefined) return;
    setTimes(toSeconds(accessed ?? present.accessed), toSeconds(modified ?? present.modified));
  });
}

/** The most that Node moves in one call. */
const MAX_TRANSFER = 2 ** 30;

/** Opens a regular file, never through a symlink. */
export function openHostFile(path: string, flags: number, mode?: number): OpenNode {
  const descriptor = onHost(() => fs.openSync(path, flags | (fs.constants.O_NOFOLLOW ?? 0), mode));
  const status = (): NodeStatus => statusOf(onHost(() => fs.fstatSync(descriptor, { bigint: true })));
  const transfer = (move: typeof fs.readSync, bytes: Uint8Array, position: number): number => {
    let done = 0;
    for (let count = 1; count > 0 && done < bytes.length; done += count) {
      const length = Math.min(bytes.length - done, MAX_TRANSFER);
      count = onHost(() => move(descriptor, bytes.subarray(done), 0, length, position + done));
    }
    return done;
  };
  return {
    status,
    read: (buffer, position) => transfer(fs.readSync, buffer, position),
    write(bytes, position) {
      if (position + bytes.length > Number.MAX_SAFE_INTEGER) throw new FileError("EFBIG");
      if (transfer(fs.writeSync as typeof fs.readSync, bytes, position) < bytes.length)
        throw new FileError("EIO");
    },
    truncate: (size) => onHost(() => fs.ftruncateSync(descriptor, size)),
    setAttributes: (attributes) =>
      applyAttributes(
        attributes,
        status(),
        (mode) => fs.fchmodSync(descriptor, mode),
        (accessed, modified) => fs.futimesSync(descriptor, accessed, modified),
      ),
    close: () => onHost(() => fs.closeSync(descriptor)),
  };
}
