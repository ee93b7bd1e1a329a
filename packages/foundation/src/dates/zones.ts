import { unmodelled } from "@premain/phase/guest";
import { DEVICE, REFERENCE_DATE } from "../support/device.ts";
import { toHostDate } from "./date.ts";

/** A time zone. Times are seconds since 2001. */
export interface Zone {
  readonly name: string;
  /** Seconds east of Greenwich. */
  offsetAt(time: number): number;
  abbreviationAt(time: number): string;
}

/** `+0530`, or with a separator `+05:30`. */
export function formatOffset(offset: number, separator = ""): string {
  const minutes = Math.trunc(Math.abs(offset) / 60);
  return (
    (offset < 0 ? "-" : "+") +
    [Math.trunc(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(separator)
  );
}

/** Reads `+5`, `-0800` or `+05:30`, at the end of a text. */
export function parseOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /([+−-])(\d\d?)(?::?(\d\d))?(?::(\d\d))?$/.exec(text) ?? [];
  return (sign === "+" || !sign ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

export function fixedZone(offset: number): Zone {
  const short = formatOffset(offset, ":").replace(/(?<=[+-])0|:00$/g, "");
  return {
    name: offset === 0 ? "GMT" : `GMT${formatOffset(offset)}`,
    offsetAt: () => offset,
    abbreviationAt: () => (offset === 0 ? "GMT" : `GMT${short}`),
  };
}

/** The rules of a named zone come from the ICU data in Node. */
export function namedZone(name: string): Zone | undefined {
  if (/^(GMT|UTC)([+-]\d\d?(:?\d\d)?)?$/.test(name)) return fixedZone(parseOffset(name));
  const reader = (timeZoneName: "short" | "longOffset"): ((time: number) => string) => {
    const format = new Intl.DateTimeFormat(DEVICE.language, { timeZone: name, timeZoneName });
    return (time) =>
      format.formatToParts(toHostDate(time)).find(({ type }) => type === "timeZoneName")?.value ?? "";
  };
  try {
    const offsetText = reader("longOffset");
    return { name, offsetAt: (time) => parseOffset(offsetText(time)), abbreviationAt: reader("short") };
  } catch {
    return undefined;
  }
}

/** About 250,000 years, which is within the range of a `Date`. */
const FURTHEST_TIME = 8e12;

export function requireCalendarTime(time: number): void {
  if (!(Math.abs(time) <= FURTHEST_TIME)) unmodelled(`the calendar ${time} seconds from 2001`);
}

/** A `Date` whose UTC fields are what a clock in the zone shows. */
export function wallClock(time: number, zone: Zone): Date {
  requireCalendarTime(time);
  return new Date(Math.floor((time + REFERENCE_DATE + zone.offsetAt(time)) * 1000 + 0.001));
}

const DAY = 86_400;

/** The inverse of {@link wallClock}. A time that is repeated is the first one, and one that is skipped moves later. */
export function fromWallClock(wall: Date, zone: Zone): number {
  const local = wall.getTime() / 1000 - REFERENCE_DATE;
  const candidates = [local - zone.offsetAt(local - DAY), local - zone.offsetAt(local + DAY)];
  return candidates.find((time) => time + zone.offsetAt(time) === local) ?? candidates[0];
}

/** Months count from 1. A field that is out of range carries into the next. */
export function makeWallClock(year: number, month = 1, day = 1, hour = 0, minute = 0, second = 0): Date {
  const wall = new Date(0);
  wall.setUTCFullYear(year, month - 1, day);
  return new Date(wall.getTime() + ((hour * 60 + minute) * 60 + second) * 1000);
}

export function dayOfYear(wall: Date): number {
  return Math.floor((wall.getTime() - makeWallClock(wall.getUTCFullYear()).getTime()) / (DAY * 1000)) + 1;
}

/** The week of the year, and the year that it belongs to. Weekdays count from 1 for Sunday. */
export function weekOf(wall: Date, firstWeekday = 1, minimumDays = 1): { week: number; year: number } {
  const intoWeek = (wall.getUTCDay() + 8 - firstWeekday) % 7;
  const deciding = new Date(wall.getTime() + (7 - minimumDays - intoWeek) * DAY * 1000);
  return { week: Math.ceil(dayOfYear(deciding) / 7), year: deciding.getUTCFullYear() };
}
