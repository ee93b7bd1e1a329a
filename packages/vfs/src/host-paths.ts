import path, { type PlatformPath } from "node:path";
import { InputError } from "@premain/phase";

/** A host folder or file that the user shows to the guest. */
export interface UserMount {
  readonly host: string;
  /** The default is the host's own absolute path, in POSIX form. */
  readonly guest?: string;
  readonly writable: boolean;
}

/** A host path made absolute, in POSIX form: on Windows, `C:\a` is `/C/a` and `\\server\share` is `/server/share`. */
export function toGuestPath(hostPath: string, host: PlatformPath = path): string {
  const absolute = host.resolve(hostPath);
  if (host.sep === "/") return absolute;
  const plain = absolute
    .replace(/^\\\\\?\\(UNC\\)?/, "")
    .replace(/^([a-z]):/i, (_, drive) => drive.toUpperCase());
  return `/${plain.split("\\").filter(Boolean).join("/")}`;
}

/** The reverse of {@link toGuestPath}, for local drives only: a guest's path must never name a server. */
export function toHostPath(guestPath: string, host: PlatformPath = path): string | undefined {
  if (host.sep === "/") return guestPath;
  const [, drive, rest] = /^\/([a-z])(?:\/([^\\:]*))?$/i.exec(guestPath) ?? [];
  return drive === undefined ? undefined : host.join(`${drive}:\\`, rest ?? "");
}

/** Reads `HOST[:GUEST][:rw]`. A guest path starts with `/`, so any other colon belongs to the host path. */
export function parseMount(text: string, host: PlatformPath = path): UserMount {
  const [suffix = "", mode] = /:(rw|ro)$/.exec(text) ?? [];
  const paths = text.slice(0, text.length - suffix.length);
  const drive = host.sep === "\\" && /^[a-z]:/i.test(paths) ? 2 : 0;
  const split = paths.indexOf(":/", drive);
  const hostPath = split < 0 ? paths : paths.slice(0, split);
  if (hostPath === "") throw new InputError(`"${text}" names no host folder: write HOST[:GUEST][:rw]`);
  const writable = mode === "rw";
  return split < 0
    ? { host: hostPath, writable }
    : { host: hostPath, guest: paths.slice(split + 1), writable };
}

/** Whether an absolute POSIX path is a folder, or lies somewhere inside it. */
export function isWithin(inner: string, folder: string): boolean {
  return inner === folder || inner.startsWith(folder === "/" ? folder : `${folder}/`);
}
