import { int, long, ptr, type StructType, struct, type ValueOf } from "@premain/phase/guest";

const layout = struct("tm", {
  second: int,
  minute: int,
  hour: int,
  day: int,
  /** From 0. */
  month: int,
  /** Since 1900. */
  year: int,
  weekday: int,
  yearDay: int,
  isDst: int,
  offset: long,
  zone: ptr,
});

export type BrokenDownTime = ValueOf<typeof layout>;
export const tm: StructType<BrokenDownTime> = layout;
export type CivilTime = Pick<BrokenDownTime, "second" | "minute" | "hour" | "day" | "month" | "year">;

export const DAY = 86400;
/** The calendar repeats every 400 years, which brings any year into the range of `Date`. */
const CYCLE = 146097 * DAY;

/** Seconds since 1970, for a time in UTC whose fields may lie outside their ranges. */
export function toSeconds({ second, minute, hour, day, month, year }: CivilTime): number {
  const months = (year - 100) * 12 + month;
  const cycles = Math.floor(months / 4800);
  const monthStart = Date.UTC(2000, months - cycles * 4800) / 1000 + cycles * CYCLE;
  return monthStart + (day - 1) * DAY + hour * 3600 + minute * 60 + second;
}

export function startOfDay(year: number, month: number, day: number): number {
  return toSeconds({ year, month, day, hour: 0, minute: 0, second: 0 });
}

export function toCivil(seconds: number): CivilTime & { weekday: number; yearDay: number } {
  const cycles = Math.floor(seconds / CYCLE);
  const withinCycle = seconds - cycles * CYCLE;
  const date = new Date(withinCycle * 1000);
  const year = date.getUTCFullYear() - 1900;
  return {
    second: date.getUTCSeconds(),
    minute: date.getUTCMinutes(),
    hour: date.getUTCHours(),
    day: date.getUTCDate(),
    month: date.getUTCMonth(),
    year: year + 400 * cycles,
    weekday: date.getUTCDay(),
    yearDay: Math.floor((withinCycle - startOfDay(year, 0, 1)) / DAY),
  };
}
