// C's and Mach's ways to write a time, and the guest's clock, which counts nanoseconds from the launch.
import { type Address, type Guest, int, long, type StructType, struct, uint } from "@premain/phase/guest";

/** In nanoseconds. */
export const SECOND = 1e9;

export interface Timespec {
  seconds: number;
  nanoseconds: number;
}
interface Timeval {
  seconds: number;
  microseconds: number;
}

export const timespec: StructType<Timespec> = struct("timespec", { seconds: long, nanoseconds: long });
export const machTimespec: StructType<Timespec> = struct("mach_timespec", {
  seconds: uint,
  nanoseconds: int,
});
export const timeval: StructType<Timeval> = struct("timeval", { seconds: long, microseconds: int });

export function toTimeval(nanoseconds: number, since = 0): Timeval {
  return {
    seconds: since + Math.floor(nanoseconds / SECOND),
    microseconds: Math.floor((nanoseconds % SECOND) / 1000),
  };
}

export function toTimespec(nanoseconds: number, since = 0): Timespec {
  return { seconds: since + Math.floor(nanoseconds / SECOND), nanoseconds: Math.floor(nanoseconds % SECOND) };
}

/** In nanoseconds, or `undefined` if it is not a valid one. */
export function fromTimespec({ seconds, nanoseconds }: Timespec): number | undefined {
  return nanoseconds < 0 || nanoseconds >= SECOND ? undefined : seconds * SECOND + nanoseconds;
}

export const fromTimeval = ({ seconds, microseconds }: Timeval): number =>
  seconds * SECOND + microseconds * 1000;

/** The time on the clock that a `timespec` stands for, or `undefined` if it is not a valid one. */
export function deadlineAt(guest: Guest, address: Address, from: "1970" | "now"): number | undefined {
  const time = guest.memory.load(timespec, address);
  if (from === "1970") return fromTimespec({ ...time, seconds: time.seconds - guest.clock.epoch });
  const wait = fromTimespec(time);
  return wait === undefined ? undefined : guest.clock.now() + wait;
}

function epochOf({ clock }: Guest): bigint {
  return BigInt(clock.epoch) * BigInt(SECOND);
}

/** In nanoseconds since 1970. */
export function wallNow(guest: Guest): bigint {
  return epochOf(guest) + BigInt(Math.floor(guest.clock.now()));
}

/** The time on the clock for nanoseconds since 1970. */
export function onClock(guest: Guest, wallTime: bigint): number {
  return Number(wallTime - epochOf(guest));
}

/** Apple silicon's timebase. */
const NANOSECONDS_PER_TICK = 125 / 3;

export function nanosecondsAtTicks(ticks: number): number {
  return Math.ceil(ticks * NANOSECONDS_PER_TICK);
}

export function ticksAtNanoseconds(nanoseconds: number): number {
  return Math.floor(nanoseconds / NANOSECONDS_PER_TICK);
}
