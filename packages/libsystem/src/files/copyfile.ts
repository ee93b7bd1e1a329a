import {
  type Address,
  type Exports,
  FileError,
  fileSystem,
  type Guest,
  hostFunction,
  ifPossible,
  int,
  long,
  ptr,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { descriptors } from "./descriptors.ts";
import { statusCall } from "./failure.ts";
import { type DiskFile, OpenFlag } from "./open-file.ts";
import { NO_FOLLOW, pathOf } from "./paths.ts";
import { copyAttributes } from "./xattr.ts";

const Copy = {
  acl: 1,
  stat: 2,
  xattr: 4,
  data: 8,
  exclusive: 1 << 17,
  noFollowSource: 1 << 18,
  noFollowDestination: 1 << 19,
  move: 1 << 20,
  unlink: 1 << 21,
  clone: 1 << 24,
  sparse: 1 << 27,
} as const;
/** What `COPYFILE_CLONE` stands for where files cannot be cloned. */
const CLONE_FALLBACK = Copy.exclusive | Copy.stat | Copy.xattr | Copy.data | Copy.noFollowSource;
const STATE_COPIED = 8;
const CHUNK = 2 ** 20;

function checkFlags(flags: number): number {
  const others = Object.values(Copy).reduce((rest: number, flag) => rest & ~flag, flags);
  if (others !== 0) unmodelled(`copyfile with the flags 0x${(others >>> 0).toString(16)}`);
  return flags & Copy.clone ? flags | CLONE_FALLBACK : flags;
}

/** A state is opaque to the guest. It holds just the count of bytes copied. */
function copyOpenFiles(
  guest: Guest,
  source: DiskFile,
  destination: DiskFile,
  state: Address,
  flags: number,
): void {
  if (source.kind !== "file") throw new FileError("ENOTSUP");
  if (flags & Copy.data) {
    const { size } = source.stat();
    const chunk = new Uint8Array(Math.min(CHUNK, size));
    const start = source.position;
    // The size is fixed beforehand, so that a copy onto the end of its own source finishes.
    for (let position = start, count = 1; position < size && count > 0; position += count) {
      count = source.readAt(chunk, position);
      source.position = position + count;
      destination.write(chunk.subarray(0, count));
    }
    destination.handle.truncate(destination.position);
    if (state !== 0) guest.memory.store(long, state, source.position - start);
  }
  if (destination.kind !== "file") return;
  if (flags & Copy.xattr) copyAttributes(guest, source, destination);
  if (flags & Copy.stat) destination.handle.setAttributes(source.stat());
}

function copyPath(guest: Guest, from: string, to: string, state: Address, flags: number): void {
  const [files, table] = [fileSystem(guest), descriptors(guest)];
  const { kind, inode, permissions } = files.stat(from, { noFollow: (flags & Copy.noFollowSource) !== 0 });
  if (kind === "directory") unmodelled("copyfile of a directory");
  if (ifPossible(() => files.stat(to))?.inode === inode) {
    if (flags & Copy.exclusive) throw new FileError("EEXIST");
    return;
  }
  if (flags & Copy.unlink && ifPossible(() => files.stat(to, NO_FOLLOW))) files.unlink(to);
  if (kind === "symlink") files.symlink(files.readLink(from), to);
  else {
    const how =
      (flags & Copy.exclusive ? OpenFlag.exclusive : 0) |
      (flags & Copy.noFollowDestination ? OpenFlag.noFollow : 0);
    const opened = [table.open(from, OpenFlag.readOnly)];
    try {
      opened.push(table.open(to, OpenFlag.writeOnly | OpenFlag.create | how, permissions));
      const [source, destination] = opened.map((descriptor) => table.diskFile(descriptor, "ENOTSUP"));
      copyOpenFiles(guest, source, destination, state, flags);
    } finally {
      for (const descriptor of opened) table.close(descriptor);
    }
  }
  if (flags & Copy.move) files.unlink(from);
}

/** `<copyfile.h>`, for single files. */
export const copyfileHeader: Exports = {
  copyfile: statusCall([ptr, ptr, ptr, uint], (guest, from, to, state, flags) =>
    copyPath(guest, pathOf(guest, from), pathOf(guest, to), state, checkFlags(flags)),
  ),
  fcopyfile: statusCall([int, int, ptr, uint], (guest, from, to, state, flags) => {
    const table = descriptors(guest);
    const [source, destination] = [
      table.diskFile(from, "ENOTSUP", "readable"),
      table.diskFile(to, "ENOTSUP", "writable"),
    ];
    copyOpenFiles(guest, source, destination, state, checkFlags(flags));
  }),
  copyfile_state_alloc: hostFunction([], ptr, ({ heap }) => heap.allocate(8)),
  copyfile_state_free: statusCall([ptr], ({ heap }, state) => heap.free(state)),
  copyfile_state_get: statusCall([ptr, uint, ptr], ({ memory }, state, field, result) => {
    if (field !== STATE_COPIED) unmodelled(`copyfile_state_get of field ${field}`);
    memory.copy(result, state, 8);
  }),
};
