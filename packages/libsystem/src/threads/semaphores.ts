import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  hostFunction,
  int,
  ptr,
  struct,
  uint,
  varargs,
} from "@premain/phase/guest";
import { type ErrnoName, fail } from "../errno.ts";
import { giving, NANOSECONDS_PER_SECOND } from "./waiting.ts";

/** A counting semaphore. A signal goes straight to the oldest waiter, so a later one cannot take it. */
export class Semaphore {
  readonly #guest: Guest;
  value: number;

  constructor(guest: Guest, value: number) {
    this.#guest = guest;
    this.value = value;
  }

  /** Says whether a thread woke. */
  signal(): boolean {
    const woke = this.#guest.threads.wake(this, 1) > 0;
    if (!woke) this.value++;
    return woke;
  }

  tryWait(): boolean {
    if (this.value === 0) return false;
    this.value--;
    return true;
  }

  *wait(caller: string, deadline?: number): GuestTask<boolean> {
    if (this.tryWait()) return true;
    if (deadline !== undefined && deadline <= this.#guest.clock.now()) return false;
    return yield* this.#guest.threads.wait(this, caller, deadline);
  }
}

const Kern = {
  success: 0,
  invalidArgument: 4,
  resourceShortage: 6,
  invalidValue: 18,
  terminated: 37,
  timedOut: 49,
};
const SEMAPHORE_LIMIT = 65536;
const machTimespec = struct("mach_timespec", { seconds: uint, nanoseconds: int });

const machSemaphores = guestState(() => ({ byPort: new Map<number, Semaphore>(), lastPort: 0x4000_0003 }));

function withPort(guest: Guest, port: number, use: (semaphore: Semaphore) => unknown): number {
  const semaphore = machSemaphores(guest).byPort.get(port);
  if (semaphore === undefined) return Kern.invalidArgument;
  use(semaphore);
  return Kern.success;
}

function* waitOnPort(guest: Guest, port: number, caller: string, deadline?: number): GuestTask<number> {
  const { byPort } = machSemaphores(guest);
  const semaphore = byPort.get(port);
  if (semaphore === undefined) return Kern.invalidArgument;
  if (!(yield* semaphore.wait(caller, deadline))) return Kern.timedOut;
  return byPort.has(port) ? Kern.success : Kern.terminated;
}

export const machSemaphoreH: Exports = {
  semaphore_create: hostFunction([uint, ptr, int, int], int, (guest, _task, out, _policy, value) => {
    const state = machSemaphores(guest);
    if (value < 0) return Kern.invalidArgument;
    if (state.byPort.size >= SEMAPHORE_LIMIT) return Kern.resourceShortage;
    state.lastPort += 4;
    state.byPort.set(state.lastPort, new Semaphore(guest, value));
    guest.memory.setU32(out, state.lastPort);
    return Kern.success;
  }),
  semaphore_destroy: hostFunction([uint, uint], int, (guest, _task, port) =>
    withPort(guest, port, (semaphore) => {
      machSemaphores(guest).byPort.delete(port);
      guest.threads.wake(semaphore);
    }),
  ),
  semaphore_signal: hostFunction([uint], int, (guest, port) =>
    withPort(guest, port, (semaphore) => semaphore.signal()),
  ),
  semaphore_signal_all: hostFunction([uint], int, (guest, port) =>
    withPort(guest, port, (semaphore) => guest.threads.wake(semaphore)),
  ),
  semaphore_wait: hostFunction([uint], int, (guest, port) => waitOnPort(guest, port, "semaphore_wait")),
  semaphore_timedwait: hostFunction([uint, machTimespec], int, (guest, port, { seconds, nanoseconds }) => {
    if (nanoseconds < 0 || nanoseconds >= NANOSECONDS_PER_SECOND) return Kern.invalidValue;
    const deadline = guest.clock.now() + seconds * NANOSECONDS_PER_SECOND + nanoseconds;
    return waitOnPort(guest, port, "semaphore_timedwait", deadline);
  }),
};

const O_CREAT = 0x200;
const O_EXCL = 0x800;
const NAME_LIMIT = 31;
const SEM_VALUE_MAX = 32767;

const namedSemaphores = guestState(() => ({
  byName: new Map<string, Semaphore>(),
  byHandle: new Map<Address, Semaphore>(),
}));

function open(guest: Guest, name: string, flags: number, rest: Address): Semaphore | ErrnoName {
  const { byName, byHandle } = namedSemaphores(guest);
  if (name.length > NAME_LIMIT) return "ENAMETOOLONG";
  if (byName.size + byHandle.size >= SEMAPHORE_LIMIT) return "ENOSPC";
  const existing = byName.get(name);
  if (existing !== undefined) return flags & O_CREAT && flags & O_EXCL ? "EEXIST" : existing;
  if ((flags & O_CREAT) === 0) return "ENOENT";
  const value = guest.memory.u32(rest + 8);
  if (value > SEM_VALUE_MAX) return "EINVAL";
  const semaphore = new Semaphore(guest, value);
  byName.set(name, semaphore);
  return semaphore;
}

function withHandle(
  use: (guest: Guest, semaphore: Semaphore, handle: Address) => number | GuestTask<number>,
): HostFunction {
  return hostFunction([ptr], int, (guest, handle) => {
    const semaphore = namedSemaphores(guest).byHandle.get(handle);
    return semaphore === undefined ? fail(guest, "EBADF") : use(guest, semaphore, handle);
  });
}

/** Darwin has named semaphores only. */
const notImplemented = hostFunction([], int, (guest) => fail(guest, "ENOSYS"));

export const semaphoreH: Exports = {
  sem_open: hostFunction([ptr, int, varargs], ptr, (guest, name, flags, rest) => {
    const semaphore = open(guest, guest.memory.cString(name), flags, rest);
    if (typeof semaphore === "string") return fail(guest, semaphore);
    const handle = guest.heap.allocate(4);
    namedSemaphores(guest).byHandle.set(handle, semaphore);
    return handle;
  }),
  sem_close: withHandle((guest, _semaphore, handle) => {
    namedSemaphores(guest).byHandle.delete(handle);
    guest.heap.free(handle);
    return 0;
  }),
  sem_unlink: hostFunction([ptr], int, (guest, name) =>
    namedSemaphores(guest).byName.delete(guest.memory.cString(name)) ? 0 : fail(guest, "ENOENT"),
  ),
  sem_post: withHandle((_guest, semaphore) => {
    semaphore.signal();
    return 0;
  }),
  sem_wait: withHandle((_guest, semaphore) => giving(semaphore.wait("sem_wait"), 0)),
  sem_trywait: withHandle((guest, semaphore) => (semaphore.tryWait() ? 0 : fail(guest, "EAGAIN"))),
  sem_init: notImplemented,
  sem_destroy: notImplemented,
  sem_getvalue: notImplemented,
};
