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
  sizeT,
  uint,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { Errno, type ErrnoName, fail } from "../errno.ts";
import { nanosecondsAtTicks } from "../time/units.ts";

const UL_OPCODE_MASK = 0xff;
const ULF_WAKE_ALL = 0x100;
const ULF_WAKE_THREAD = 0x200;
const ULF_NO_ERRNO = 0x0100_0000;
/** The width of the value, by operation: compare and wait (private or shared), and the unfair lock. */
const WIDTHS: Readonly<Record<number, number>> = { 1: 4, 2: 4, 3: 4, 5: 8, 6: 8 };
const OS_CLOCK_MACH_ABSOLUTE_TIME = 32;

const waiterCounts = guestState(() => new Map<Address, number>());

/** Sleeps if the address still holds the value. Gives the number of other waiters, or an error. */
function* compareAndWait(
  guest: Guest,
  address: Address,
  value: bigint,
  width: number,
  caller: string,
  deadline?: number,
): GuestTask<number | ErrnoName> {
  const { memory, threads } = guest;
  if (address === 0 || (width !== 4 && width !== 8) || address % width !== 0) return "EINVAL";
  const counts = waiterCounts(guest);
  const count = (change: number): number => {
    const waiters = (counts.get(address) ?? 0) + change;
    if (waiters === 0) counts.delete(address);
    else counts.set(address, waiters);
    return waiters;
  };
  const stored = width === 8 ? memory.u64(address) : BigInt(memory.u32(address));
  if (stored !== BigInt.asUintN(8 * width, value)) return count(0);
  count(1);
  const woken = yield* threads.wait(address, caller, deadline);
  const others = count(-1);
  return woken ? others : "ETIMEDOUT";
}

function wake({ threads }: Guest, address: Address, all: boolean): number | ErrnoName {
  return threads.wake(address, all ? undefined : 1) === 0 ? "ENOENT" : 0;
}

function asResult(guest: Guest, result: number | ErrnoName, operation = 0): number {
  if (typeof result === "number") return result;
  return operation & ULF_NO_ERRNO ? -Errno[result] : fail(guest, result);
}

function* ulockWait(
  guest: Guest,
  operation: number,
  address: Address,
  value: bigint,
  nanoseconds: number,
): GuestTask<number> {
  const deadline = nanoseconds === 0 ? undefined : guest.clock.now() + nanoseconds;
  const width = WIDTHS[operation & UL_OPCODE_MASK];
  const result = yield* compareAndWait(guest, address, value, width, "__ulock_wait", deadline);
  return asResult(guest, result, operation);
}

function* syncWait(
  guest: Guest,
  address: Address,
  value: bigint,
  width: number,
  deadline?: number,
): GuestTask<number> {
  return asResult(
    guest,
    yield* compareAndWait(guest, address, value, width, "os_sync_wait_on_address", deadline),
  );
}

function timedSyncWait(deadlineOf: (guest: Guest, time: number) => number): HostFunction {
  return hostFunction(
    [ptr, uint64, sizeT, uint, uint, sizeT],
    int,
    (guest, address, value, width, _flags, clock, time) =>
      clock !== OS_CLOCK_MACH_ABSOLUTE_TIME || time === 0
        ? fail(guest, "EINVAL")
        : syncWait(guest, address, value, width, deadlineOf(guest, time)),
  );
}

/** Darwin's futexes: `<sys/ulock.h>` and `<os/os_sync_wait_on_address.h>`. */
export const addressWaitHeader: Exports = {
  __ulock_wait: hostFunction(
    [uint, ptr, uint64, uint],
    int,
    (guest, operation, address, value, microseconds) =>
      ulockWait(guest, operation, address, value, microseconds * 1000),
  ),
  __ulock_wait2: hostFunction([uint, ptr, uint64, sizeT], int, ulockWait),
  __ulock_wake: hostFunction([uint, ptr], int, (guest, operation, address) => {
    if (operation & ULF_WAKE_THREAD) unmodelled("__ulock_wake for one chosen thread");
    return asResult(guest, wake(guest, address, (operation & ULF_WAKE_ALL) !== 0), operation);
  }),
  os_sync_wait_on_address: hostFunction([ptr, uint64, sizeT], int, syncWait),
  os_sync_wait_on_address_with_timeout: timedSyncWait(({ clock }, nanoseconds) => clock.now() + nanoseconds),
  os_sync_wait_on_address_with_deadline: timedSyncWait((_guest, ticks) => nanosecondsAtTicks(ticks)),
  os_sync_wake_by_address_any: hostFunction([ptr], int, (guest, address) =>
    asResult(guest, wake(guest, address, false)),
  ),
  os_sync_wake_by_address_all: hostFunction([ptr], int, (guest, address) =>
    asResult(guest, wake(guest, address, true)),
  ),
};
