import { posix } from "node:path";
import type { PlistFormat, PlistValue } from "@premain/app-bundle/plist";
import {
  type Address,
  type FileStatus,
  fileSystem,
  type Guest,
  type GuestFileSystem,
  type GuestTask,
  guestState,
  isFileError,
} from "@premain/phase/guest";
import { makeError, reportError } from "../runtime/error.ts";
import { lastComponent } from "../strings/paths.ts";
import { textFrom, textOf } from "../strings/string-storage.ts";
import { ask } from "../support/messages.ts";
import { isKind } from "../support/objects.ts";

export function unlessFileError<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (isFileError(error)) return undefined;
    throw error;
  }
}

/** Cocoa's codes for a failed read and a failed write, the `errno`, and the end of Apple's sentence. */
const CAUSES: Readonly<Record<string, readonly [number, number, number, string]>> = {
  ENOENT: [260, 4, 2, " because there is no such file"],
  EACCES: [257, 513, 13, " because you don’t have permission"],
  EPERM: [257, 513, 1, " because you don’t have permission"],
  EROFS: [256, 642, 30, " because the volume is read only"],
  EEXIST: [256, 516, 17, " because a file with the same name already exists"],
  ENOSPC: [256, 640, 28, " because there isn’t enough space"],
  ENOTDIR: [256, 512, 20, ""],
  EISDIR: [256, 512, 21, ""],
};

type Verb = "opened" | "saved" | "removed";

/** Runs a file operation. If it fails, stores Cocoa's error through `out` and gives `undefined`. */
export function* attemptFile<T>(
  guest: Guest,
  verb: Verb,
  path: string,
  out: Address,
  operation: (files: GuestFileSystem) => T,
): GuestTask<T | undefined> {
  try {
    return operation(fileSystem(guest));
  } catch (error) {
    if (!isFileError(error)) throw error;
    const [readCode, writeCode, errno, cause] = CAUSES[error.code] ?? [256, 512, 0, ""];
    yield* reportError(guest, out, verb === "opened" ? readCode : writeCode, {
      NSLocalizedDescription: `The file “${lastComponent(path)}” couldn’t be ${verb}${cause}.`,
      NSFilePath: path,
      NSUnderlyingError: errno && (yield* makeError(guest, "NSPOSIXErrorDomain", errno)),
    });
    return undefined;
  }
}

export function readBytes(guest: Guest, path: string): Uint8Array {
  const bytes = fileSystem(guest).readFile(path);
  guest.work("file-read", bytes.length, path);
  return bytes;
}

/** `location` is a path or a URL. There is no network, so only a file URL can be read. */
export function* readLocation(guest: Guest, location: Address, out = 0): GuestTask<Uint8Array | undefined> {
  if (isKind(guest, location, "NSURL") && !(yield* ask(guest, location, "isFileURL"))) {
    guest.work("network", 1, yield* textFrom(guest, location, "absoluteString"));
    yield* reportError(guest, out, 256, { NSURL: location });
    return undefined;
  }
  const path = yield* pathOf(guest, location);
  return yield* attemptFile(guest, "opened", path, out, () => readBytes(guest, path));
}

export function* writeLocation(
  guest: Guest,
  location: Address,
  bytes: Uint8Array | undefined,
  out = 0,
  exclusive = false,
): GuestTask<boolean> {
  if (bytes === undefined) return false;
  const path = yield* pathOf(guest, location);
  return yield* changeFiles(guest, "saved", path, out, (files) => {
    if (exclusive) files.open(path, { create: true, exclusive }).close();
    writeBytesTo(guest, path, bytes);
  });
}

/** The path of a string or of a file URL. */
export function* pathOf(guest: Guest, location: Address): GuestTask<string> {
  return yield* isKind(guest, location, "NSURL")
    ? textFrom(guest, location, "path")
    : textOf(guest, location);
}

export function statusOf(guest: Guest, path: string): FileStatus | undefined {
  return unlessFileError(() => fileSystem(guest).stat(path));
}

export function makeDirectories(guest: Guest, path: string): void {
  if (statusOf(guest, path)?.kind === "directory") return;
  if (posix.dirname(path) !== path) makeDirectories(guest, posix.dirname(path));
  fileSystem(guest).makeDirectory(path);
}

export type PlistTools = typeof import("@premain/app-bundle/plist");

const loadedTools = guestState<{ tools?: PlistTools }>(() => ({}));

/** Loaded on first use, since it brings an XML parser that most bare executables never need. */
export function* plistTools(guest: Guest): GuestTask<PlistTools> {
  const state = loadedTools(guest);
  state.tools ??= yield* guest.await(import("@premain/app-bundle/plist"));
  return state.tools;
}

/** Gives the message of a `PlistError` to `otherwise`. */
export function* withPlists<T, U>(
  guest: Guest,
  use: (tools: PlistTools) => T,
  otherwise: (problem: string) => U,
): GuestTask<T | U> {
  const tools = yield* plistTools(guest);
  try {
    return use(tools);
  } catch (error) {
    if (tools.isPlistError(error)) return otherwise(error.message);
    throw error;
  }
}

/** `undefined` for anything but a property list. */
export function decodePlist(guest: Guest, bytes: Uint8Array | undefined): GuestTask<PlistValue | undefined> {
  return withPlists(
    guest,
    ({ parsePlist }) => bytes && parsePlist(bytes),
    () => undefined,
  );
}

export function encodePlist(
  guest: Guest,
  value: PlistValue | undefined,
  format: PlistFormat,
): GuestTask<Uint8Array | undefined> {
  return withPlists(
    guest,
    ({ writePlist }) => (value === undefined ? undefined : writePlist(value, format)),
    () => undefined,
  );
}

/** {@link attemptFile} for an operation that gives nothing. Says whether it worked. */
export function* changeFiles(
  guest: Guest,
  verb: Verb,
  path: string,
  out: Address,
  operation: (files: GuestFileSystem) => unknown,
): GuestTask<boolean> {
  return (yield* attemptFile(guest, verb, path, out, (files) => [operation(files)])) !== undefined;
}

export function writeBytesTo(guest: Guest, path: string, bytes: Uint8Array): void {
  fileSystem(guest).writeFile(path, bytes);
  guest.work("file-write", bytes.length, path);
}
