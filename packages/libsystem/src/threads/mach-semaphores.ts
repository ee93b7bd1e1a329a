import {
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  int,
  ptr,
  uint,
} from "@premain/phase/guest";
import { Kern } from "../system/kern-return.ts";
import { fromTimespec, machTimespec } from "../time/units.ts";
import { SEMAPHORE_LIMIT, Semaphore } from "./semaphore.ts";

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

/** `<mach/semaphore.h>`. */
export const machSemaphoreHeader: Exports = {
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
  semaphore_timedwait: hostFunction([uint, machTimespec], int, (guest, port, timeout) => {
    const wait = fromTimespec(timeout);
    if (wait === undefined) return Kern.invalidValue;
    return waitOnPort(guest, port, "semaphore_timedwait", guest.clock.now() + wait);
  }),
};
