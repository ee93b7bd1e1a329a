import { posix } from "node:path";
import {
  type Address,
  type CType,
  type Exports,
  FileError,
  fileSystem,
  type Guest,
  guestState,
  int,
  long,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { descriptors } from "./descriptors.ts";
import { statusCall, valueCall } from "./failure.ts";
import type { DiskFile } from "./open-file.ts";
import { pathOf } from "./paths.ts";

const Option = { noFollow: 1, create: 2, replace: 4 } as const;
const MAX_NAME = 127;
/** For all files together. Each attribute is charged for its name and its record too. */
const MAX_BYTES = 16 * 2 ** 20;
const OVERHEAD = 256;

const store = guestState(() => ({ byInode: new Map<number, Map<string, Uint8Array>>(), bytes: 0 }));

interface Holder {
  readonly inode: number;
  /** Any path on its volume. */
  readonly path: string;
}

function nameOf(guest: Guest, address: Address): string {
  const name = pathOf(guest, address);
  if (name === "") throw new FileError("EINVAL");
  if (Buffer.byteLength(name) > MAX_NAME) throw new FileError("ENAMETOOLONG");
  return name;
}

function attributesOf(guest: Guest, { inode }: Holder): Map<string, Uint8Array> {
  return store(guest).byInode.get(inode) ?? new Map();
}

/** With no buffer, the call asks only for the size. */
function deliver({ memory }: Guest, bytes: Uint8Array, buffer: Address, size: number): number {
  if (buffer === 0 || size === 0) return bytes.length;
  if (bytes.length > size) throw new FileError("ERANGE");
  memory.write(buffer, bytes);
  return bytes.length;
}

function change(
  guest: Guest,
  holder: Holder,
  name: string,
  value: Uint8Array | undefined,
  options: number,
): void {
  const { writable, scratch } = fileSystem(guest).volume(holder.path);
  // On the host's files they would be lost at exit, so they are refused.
  if (!scratch) throw new FileError(writable ? "ENOTSUP" : "EROFS");
  const attributes = attributesOf(guest, holder);
  const before = attributes.get(name);
  if (before === undefined && options & Option.replace) throw new FileError("ENOATTR");
  if (before !== undefined && options & Option.create) throw new FileError("EEXIST");
  const state = store(guest);
  const bytes = state.bytes + (value ? value.length + OVERHEAD : 0) - (before ? before.length + OVERHEAD : 0);
  if (bytes > MAX_BYTES) throw new FileError("ENOSPC");
  state.bytes = bytes;
  if (value === undefined) attributes.delete(name);
  else attributes.set(name, value.slice());
  if (attributes.size === 0) state.byInode.delete(holder.inode);
  else state.byInode.set(holder.inode, attributes);
}

function holderOf({ inode, handle }: DiskFile): Holder {
  return { inode, path: handle.path };
}

export function copyAttributes(guest: Guest, from: DiskFile, to: DiskFile): void {
  for (const [name, value] of attributesOf(guest, holderOf(from)))
    change(guest, holderOf(to), name, value, 0);
}

function calls(
  prefix: string,
  file: CType<number>,
  find: (guest: Guest, file: number, options: number) => Holder,
): Exports {
  return {
    [`${prefix}getxattr`]: valueCall(
      [file, ptr, ptr, sizeT, uint, int],
      long,
      (guest, subject, name, buffer, size, position, options) => {
        const value = attributesOf(guest, find(guest, subject, options)).get(nameOf(guest, name));
        if (value === undefined) throw new FileError("ENOATTR");
        if (position !== 0) throw new FileError("EINVAL");
        return deliver(guest, value, buffer, size);
      },
    ),
    [`${prefix}setxattr`]: statusCall(
      [file, ptr, ptr, sizeT, uint, int],
      (guest, subject, name, value, size, position, options) => {
        if (position !== 0) throw new FileError("EINVAL");
        if (size > MAX_BYTES) throw new FileError("E2BIG");
        const bytes = size === 0 ? new Uint8Array() : guest.memory.bytes(value, size);
        change(guest, find(guest, subject, options), nameOf(guest, name), bytes, options);
      },
    ),
    [`${prefix}removexattr`]: statusCall([file, ptr, int], (guest, subject, name, options) =>
      change(guest, find(guest, subject, options), nameOf(guest, name), undefined, Option.replace),
    ),
    [`${prefix}listxattr`]: valueCall(
      [file, ptr, sizeT, int],
      long,
      (guest, subject, buffer, size, options) => {
        const names = [...attributesOf(guest, find(guest, subject, options)).keys()];
        return deliver(guest, Buffer.from(names.map((name) => `${name}\0`).join("")), buffer, size);
      },
    ),
  };
}

/** `<sys/xattr.h>`. Only files in memory have extended attributes. */
export const xattrHeader: Exports = {
  ...calls("", ptr, (guest, address, options) => {
    const path = pathOf(guest, address);
    const { inode, kind } = fileSystem(guest).stat(path, { noFollow: (options & Option.noFollow) !== 0 });
    return { inode, path: kind === "symlink" ? posix.dirname(path) : path };
  }),
  ...calls("f", int, (guest, descriptor) => holderOf(descriptors(guest).diskFile(descriptor, "EPERM"))),
};
