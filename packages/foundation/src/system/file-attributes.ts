import {
  type Address,
  alignUp,
  bool,
  type FileKind,
  type FileStatus,
  GUEST_GROUP,
  GUEST_USER,
  type Guest,
  type GuestTask,
  guestState,
  id,
  type Methods,
  method,
  type PlainValue,
  ptr,
  sizeT,
  stringConstants,
  unmodelled,
} from "@premain/phase/guest";
import { objectFor } from "../collections/dictionary-storage.ts";
import { timeOf, toHostDate } from "../dates/date.ts";
import { lastComponent } from "../strings/paths.ts";
import { textsOf } from "../strings/string-lists.ts";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { storeOut } from "../support/buffers.ts";
import { ask } from "../support/messages.ts";
import { type Part, tableOf } from "../support/part.ts";
import { numberOf } from "../values/number.ts";
import { makeObject } from "../values/plain.ts";
import { attemptFile, changeFiles, pathOf } from "./file-access.ts";

const FILE_TYPES: Readonly<Record<FileKind, string>> = {
  file: "NSFileTypeRegular",
  directory: "NSFileTypeDirectory",
  symlink: "NSFileTypeSymbolicLink",
  device: "NSFileTypeCharacterSpecial",
  pipe: "NSFileTypeUnknown",
};

function dateOf(nanoseconds: bigint): Date {
  return new Date(Number(nanoseconds / 1_000_000n));
}

const ATTRIBUTES: Readonly<Record<string, (status: FileStatus) => PlainValue>> = {
  NSFileSize: ({ size }) => size,
  NSFileType: ({ kind }) => FILE_TYPES[kind],
  NSFileModificationDate: ({ modified }) => dateOf(modified),
  NSFileCreationDate: ({ created }) => dateOf(created),
  NSFilePosixPermissions: ({ permissions }) => permissions,
  NSFileReferenceCount: ({ links }) => links,
  NSFileSystemNumber: ({ device }) => device,
  NSFileSystemFileNumber: ({ inode }) => inode,
  NSFileOwnerAccountID: () => GUEST_USER,
  NSFileGroupOwnerAccountID: () => GUEST_GROUP,
};

/** That of APFS. */
const BLOCK_SIZE = 4096;

function sizeIn(unit: number, { kind, size }: FileStatus): number | undefined {
  return kind === "directory" ? undefined : alignUp(size, unit);
}

const RESOURCE_VALUES: Readonly<
  Record<string, (status: FileStatus, path: string) => PlainValue | undefined>
> = {
  NSURLNameKey: (_status, path) => lastComponent(path),
  NSURLIsHiddenKey: (_status, path) => lastComponent(path).startsWith("."),
  NSURLIsDirectoryKey: ({ kind }) => kind === "directory",
  NSURLIsRegularFileKey: ({ kind }) => kind === "file",
  NSURLIsSymbolicLinkKey: ({ kind }) => kind === "symlink",
  ...tableOf(["File", "TotalFile"], (name) => ({
    [`NSURL${name}SizeKey`]: (status: FileStatus) => sizeIn(1, status),
    [`NSURL${name}AllocatedSizeKey`]: (status: FileStatus) => sizeIn(BLOCK_SIZE, status),
  })),
  NSURLCreationDateKey: ({ created }) => dateOf(created),
  NSURLContentModificationDateKey: ({ modified }) => dateOf(modified),
  NSURLContentAccessDateKey: ({ accessed }) => dateOf(accessed),
};

const BACKUP_KEY = "NSURLIsExcludedFromBackupKey";
/** The inodes that are excluded from a backup, which is never made. */
const excluded = guestState(() => new Set<number>());

function statusAt(guest: Guest, path: string, out: Address): GuestTask<FileStatus | undefined> {
  return attemptFile(guest, "opened", path, out, (files) => files.stat(path, { noFollow: true }));
}

export function* attributesAt(guest: Guest, path: string, out = 0): GuestTask<Address> {
  const status = yield* statusAt(guest, path, out);
  return makeObject(
    guest,
    status && tableOf(Object.entries(ATTRIBUTES), ([key, read]) => ({ [key]: read(status) })),
  );
}

/** Data protection has no effect on a device that is never locked, so its attribute is not kept. */
export function* setAttributes(guest: Guest, path: string, attributes: Address, out = 0): GuestTask<boolean> {
  const [permissions, date] = [
    yield* objectFor(guest, attributes, "NSFilePosixPermissions"),
    yield* objectFor(guest, attributes, "NSFileModificationDate"),
  ];
  const changes = {
    ...(permissions !== 0 && { permissions: yield* numberOf(guest, permissions) }),
    ...(date !== 0 && { modified: BigInt(toHostDate(yield* timeOf(guest, date)).getTime()) * 1_000_000n }),
  };
  return yield* changeFiles(guest, "saved", path, out, (files) => files.setAttributes(path, changes));
}

function* resourceValues(
  guest: Guest,
  url: Address,
  keys: readonly string[],
  out: Address,
): GuestTask<Address> {
  const path = yield* pathOf(guest, url);
  const status = yield* statusAt(guest, path, out);
  const read = (key: string, found: FileStatus): PlainValue | undefined =>
    key === BACKUP_KEY
      ? excluded(guest).has(found.inode)
      : (RESOURCE_VALUES[key] ?? unmodelled(`the URL resource value ${key}`))(found, path);
  return makeObject(guest, status && tableOf(keys, (key) => ({ [key]: read(key, status) })));
}

function resourceMethods(): Methods {
  return {
    "-checkResourceIsReachableAndReturnError:": method([ptr], bool, function* (guest, self, out) {
      return (yield* resourceValues(guest, self, [], out)) !== 0;
    }),
    "-resourceValuesForKeys:error:": method([id, ptr], id, function* (guest, self, keys, out) {
      return yield* resourceValues(guest, self, yield* textsOf(guest, keys), out);
    }),
    "-getResourceValue:forKey:error:": textMethod(
      [ptr, nsString, ptr],
      bool,
      function* (guest, self, result, key, out) {
        const values = yield* resourceValues(guest, self, [key], out);
        storeOut(guest, id, result, yield* objectFor(guest, values, key));
        return values !== 0;
      },
    ),
    "-setResourceValue:forKey:error:": textMethod(
      [id, nsString, ptr],
      bool,
      function* (guest, self, value, key, out) {
        if (key !== BACKUP_KEY) unmodelled(`setting the URL resource value ${key}`);
        const status = yield* statusAt(guest, yield* pathOf(guest, self), out);
        if (status) excluded(guest)[(yield* ask(guest, value, "boolValue")) ? "add" : "delete"](status.inode);
        return status !== undefined;
      },
    ),
  };
}

function dictionaryMethods(): Methods {
  return {
    ...tableOf(["Type", "ModificationDate", "CreationDate"], (name) => ({
      [`-file${name}`]: method([], id, (guest, self) => objectFor(guest, self, `NSFile${name}`)),
    })),
    ...tableOf(["Size", "PosixPermissions", "SystemNumber", "SystemFileNumber"], (name) => ({
      [`-file${name}`]: method([], sizeT, function* (guest, self) {
        return yield* numberOf(guest, yield* objectFor(guest, self, `NSFile${name}`));
      }),
    })),
  };
}

export const fileAttributesPart: Part = {
  classes: [
    { name: "NSURL", category: "ResourceValues", methods: resourceMethods },
    { name: "NSDictionary", category: "NSFileAttributes", methods: dictionaryMethods },
  ],
  exports: stringConstants([
    ...Object.keys(ATTRIBUTES),
    ...Object.values(FILE_TYPES),
    ...Object.keys(RESOURCE_VALUES),
    BACKUP_KEY,
    "NSFileSystemSize",
    "NSFileSystemFreeSize",
    ...["Key", "None", "Complete", "CompleteUnlessOpen", "CompleteUntilFirstUserAuthentication"].map(
      (name) => `NSFileProtection${name}`,
    ),
  ]),
};
