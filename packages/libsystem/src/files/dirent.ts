import {
  type Address,
  alignUp,
  blocks,
  type DirectoryEntry,
  type Exports,
  FileError,
  fileSystem,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  hostFunction,
  int,
  loader,
  long,
  none,
  ptr,
  struct,
  uint8,
  uint16,
} from "@premain/phase/guest";
import { allocatePointers } from "../text.ts";
import { descriptors } from "./descriptors.ts";
import { pointerCall, statusCall, valueCall, withErrno } from "./failure.ts";
import { OpenFlag } from "./open-file.ts";
import { directoryPath, PATH_MAX, pathOf } from "./paths.ts";
import { TYPE_CODES } from "./stat.ts";

const direntHead = struct("dirent", {
  inode: long,
  seekOffset: long,
  recordLength: uint16,
  nameLength: uint16,
  type: uint8,
});
const NAME_OFFSET = direntHead.offsets.type + 1;
const DIRENT_SIZE = alignUp(NAME_OFFSET + PATH_MAX, 8);
const DIR_SIZE = 136;
/** Over all open streams. */
const MAX_HELD_ENTRIES = 2_000_000;

interface Stream {
  readonly descriptor: number;
  /** Listed at the first read, and again after `rewinddir`. */
  entries?: readonly DirectoryEntry[];
  next: number;
}

const streams = guestState(() => ({ open: new Map<Address, Stream>(), heldEntries: 0 }));

function streamAt(guest: Guest, address: Address): Stream {
  const stream = streams(guest).open.get(address);
  if (stream === undefined) throw new FileError("EBADF");
  return stream;
}

/** With `.` and `..` first, as `readdir` gives them. */
export function listWithDots(guest: Guest, path: string): DirectoryEntry[] {
  const files = fileSystem(guest);
  const entries = files.list(path);
  const dots = [".", ".."].map((name) => ({
    name,
    kind: "directory" as const,
    inode: files.stat(`${path}/${name}`).inode,
  }));
  return [...dots, ...entries];
}

function hold(guest: Guest, stream: Stream, entries?: readonly DirectoryEntry[]): void {
  const state = streams(guest);
  const total = state.heldEntries - (stream.entries?.length ?? 0) + (entries?.length ?? 0);
  if (total > MAX_HELD_ENTRIES) throw new FileError("ENOMEM");
  state.heldEntries = total;
  stream.entries = entries;
}

function recordLength({ name }: DirectoryEntry): number {
  return alignUp(NAME_OFFSET + Buffer.byteLength(name) + 1, 8);
}

function storeEntry({ memory }: Guest, address: Address, entry: DirectoryEntry): Address {
  const name = Buffer.from(`${entry.name}\0`);
  const head = {
    inode: entry.inode,
    seekOffset: 0,
    nameLength: name.length - 1,
    type: TYPE_CODES[entry.kind],
  };
  memory.store(direntHead, address, { ...head, recordLength: recordLength(entry) });
  memory.write(address + NAME_OFFSET, name);
  return address;
}

function readEntry(guest: Guest, address: Address, into: Address): Address {
  const stream = streamAt(guest, address);
  if (stream.entries === undefined)
    hold(guest, stream, listWithDots(guest, directoryPath(guest, stream.descriptor)));
  const entry = stream.entries?.[stream.next];
  if (entry === undefined) return 0;
  stream.next++;
  return storeEntry(guest, into, entry);
}

function openStream(guest: Guest, descriptor: number): Address {
  directoryPath(guest, descriptor);
  descriptors(guest).entry(descriptor).closeOnExec = true;
  // The entry that `readdir` returns lies just after the `DIR`, whose first field is its descriptor.
  const address = guest.heap.allocate(DIR_SIZE + DIRENT_SIZE);
  guest.memory.setU32(address, descriptor);
  streams(guest).open.set(address, { descriptor, next: 0 });
  return address;
}

/** Gives the descriptor, which stays open. */
function closeStream(guest: Guest, address: Address): number {
  const stream = streamAt(guest, address);
  hold(guest, stream);
  streams(guest).open.delete(address);
  guest.heap.free(address);
  return stream.descriptor;
}

function moveStream(guest: Guest, address: Address, next: number): void {
  const stream = streams(guest).open.get(address);
  if (stream === undefined) return;
  stream.next = next;
  if (next === 0) hold(guest, stream);
}

/** `sort` names the function that takes the same kind of comparator. */
function scanner(
  sort: string,
  accepts: (guest: Guest, select: Address, entry: Address) => GuestTask<number>,
): HostFunction {
  return valueCall([ptr, ptr, ptr, ptr], int, function* (guest, path, result, select, compare) {
    const { heap, memory } = guest;
    const kept: Address[] = [];
    for (const entry of listWithDots(guest, pathOf(guest, path))) {
      const record = storeEntry(guest, heap.allocate(recordLength(entry)), entry);
      if (select === 0 || (yield* accepts(guest, select, record))) kept.push(record);
      else heap.free(record);
    }
    memory.setPointer(result, yield* sortedArray(guest, kept, compare, sort));
    return kept.length;
  });
}

/** A new null-terminated array of the pointers, in the order of the guest's comparator if there is one. */
export function* sortedArray(
  guest: Guest,
  pointers: readonly Address[],
  compare: Address,
  sort = "qsort",
): GuestTask<Address> {
  const array = allocatePointers(guest, pointers);
  if (compare !== 0)
    yield* guest.call(
      loader(guest).systemSymbol(sort),
      [ptr, long, long, ptr],
      none,
      array,
      pointers.length,
      8,
      compare,
    );
  return array;
}

/** `<dirent.h>`. */
export const direntHeader: Exports = {
  opendir: pointerCall([ptr], (guest, path) =>
    openStream(guest, descriptors(guest).open(pathOf(guest, path), OpenFlag.directory)),
  ),
  fdopendir: pointerCall([int], openStream),
  closedir: statusCall([ptr], (guest, stream) => descriptors(guest).close(closeStream(guest, stream))),
  fdclosedir: valueCall([ptr], int, closeStream),
  dirfd: valueCall([ptr], int, (guest, stream) => streamAt(guest, stream).descriptor),
  readdir: pointerCall([ptr], (guest, stream) => readEntry(guest, stream, stream + DIR_SIZE)),
  readdir_r: hostFunction([ptr, ptr, ptr], int, (guest, stream, entry, result) => {
    const found = withErrno(guest, () => readEntry(guest, stream, entry));
    guest.memory.setPointer(result, Math.max(found, 0));
    return found < 0 ? guest.errno : 0;
  }),
  telldir: valueCall([ptr], long, (guest, stream) => streamAt(guest, stream).next),
  seekdir: hostFunction([ptr, long], none, moveStream),
  rewinddir: hostFunction([ptr], none, (guest, stream) => moveStream(guest, stream, 0)),
  scandir: scanner("qsort", (guest, select, entry) => guest.call(select, [ptr], int, entry)),
  scandir_b: scanner("qsort_b", (guest, select, entry) => blocks(guest).invoke(select, [ptr], int, entry)),
  alphasort: hostFunction([ptr, ptr], int, ({ memory }, ...slots) => {
    const [first, second] = slots.map((slot) => memory.cStringBytes(memory.pointer(slot) + NAME_OFFSET));
    return Buffer.compare(first, second);
  }),
};
