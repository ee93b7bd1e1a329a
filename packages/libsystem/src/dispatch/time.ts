import {
  type Address,
  type Exports,
  type Guest,
  hostFunction,
  int64,
  ptr,
  uint64,
} from "@premain/phase/guest";
import { nanosecondsAtTicks, onClock, ticksAtNanoseconds, wallNow } from "../time/units.ts";

/**
 * A `dispatch_time_t` is Mach ticks, with the top bit set for the clock that runs on through sleep. With the
 * top two bits set, it is the negated nanoseconds since 1970.
 */
const FOREVER = 2n ** 64n - 1n;
const WALL_NOW = FOREVER - 1n;
const WALL_CLOCK = 3n;
const VALUE_LIMIT = 2n ** 62n;

function encodeWall(nanoseconds: bigint): bigint {
  if (nanoseconds >= VALUE_LIMIT) return FOREVER;
  return nanoseconds <= 2n ? WALL_NOW : BigInt.asUintN(64, -nanoseconds);
}

function decodeWall(guest: Guest, time: bigint): bigint {
  return time === WALL_NOW ? wallNow(guest) : BigInt.asUintN(64, -time);
}

/** The time on the guest's clock, or `undefined` for `DISPATCH_TIME_FOREVER`. */
export function deadlineOf(guest: Guest, time: bigint): number | undefined {
  if (time === FOREVER) return undefined;
  if (time >> 62n === WALL_CLOCK) return onClock(guest, decodeWall(guest, time));
  const ticks = time % VALUE_LIMIT;
  return ticks === 0n ? guest.clock.now() : nanosecondsAtTicks(Number(ticks));
}

function offsetTime(guest: Guest, time: bigint, nanoseconds: bigint): bigint {
  const deadline = deadlineOf(guest, time);
  if (deadline === undefined) return FOREVER;
  if (time >> 62n === WALL_CLOCK) return encodeWall(decodeWall(guest, time) + nanoseconds);
  const ticks = BigInt(Math.max(ticksAtNanoseconds(deadline + Number(nanoseconds)), 1));
  return ticks >= VALUE_LIMIT ? FOREVER : (time & (1n << 63n)) | ticks;
}

function wallTime(guest: Guest, timespec: Address, nanoseconds: bigint): bigint {
  const { memory } = guest;
  const start =
    timespec === 0
      ? wallNow(guest)
      : memory.load(int64, timespec) * 1_000_000_000n + memory.load(int64, timespec + 8);
  return encodeWall(start + nanoseconds);
}

export const timeHeader: Exports = {
  dispatch_time: hostFunction([uint64, int64], uint64, offsetTime),
  dispatch_walltime: hostFunction([ptr, int64], uint64, wallTime),
};
