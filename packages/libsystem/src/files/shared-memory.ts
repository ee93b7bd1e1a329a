import {
  type Exports,
  FileError,
  fileSystem,
  type Guest,
  guestProcess,
  guestState,
  int,
  ptr,
  unmodelled,
  varargs,
} from "@premain/phase/guest";
import { descriptors } from "./descriptors.ts";
import { statusCall, valueCall } from "./failure.ts";
import { DiskFile, OpenFlag } from "./open-file.ts";
import { pathOf } from "./paths.ts";

/** Darwin's `PSHMNAMLEN`. */
const MAX_NAME = 31;
const MAX_OBJECTS = 1024;

/** Each object is a scratch file with no name. No other process sees it. */
const objects = guestState(() => new Map<string, DiskFile>());

class OpenObject extends DiskFile {
  readonly #object: DiskFile;

  constructor(guest: Guest, object: DiskFile, flags: number) {
    super(guest, object.handle, flags);
    this.#object = object;
  }

  protected override close(): void {
    this.#object.release();
  }
}

function createObject(guest: Guest, name: string, permissions: number): DiskFile {
  if (objects(guest).size === MAX_OBJECTS) throw new FileError("ENOSPC");
  const files = fileSystem(guest);
  const path = `${guestProcess(guest).temporary}/shm-${guest.random.u32()}`;
  const handle = files.open(path, { write: true, create: true, exclusive: true, permissions });
  files.unlink(path);
  const object = new DiskFile(guest, handle, OpenFlag.readWrite);
  object.references++;
  objects(guest).set(name, object);
  return object;
}

/** The named memory objects of `<sys/mman.h>`. */
export const sharedMemoryHeader: Exports = {
  shm_open: valueCall([ptr, int, varargs], int, (guest, address, flags, rest) => {
    const name = pathOf(guest, address);
    if (Buffer.byteLength(name) > MAX_NAME) throw new FileError("ENAMETOOLONG");
    const existing = objects(guest).get(name);
    if (existing === undefined && !(flags & OpenFlag.create)) throw new FileError("ENOENT");
    if (existing !== undefined && flags & OpenFlag.create && flags & OpenFlag.exclusive)
      throw new FileError("EEXIST");
    if (existing !== undefined && flags & OpenFlag.truncate)
      unmodelled("shm_open of an existing object with O_TRUNC");
    const object = existing ?? createObject(guest, name, guest.memory.u16(rest));
    const descriptor = descriptors(guest).add(
      new OpenObject(guest, object, flags & OpenFlag.accessMode),
      true,
    );
    object.references++;
    return descriptor;
  }),
  shm_unlink: statusCall([ptr], (guest, address) => {
    const name = pathOf(guest, address);
    const object = objects(guest).get(name);
    if (object === undefined) throw new FileError("ENOENT");
    objects(guest).delete(name);
    object.release();
  }),
};
