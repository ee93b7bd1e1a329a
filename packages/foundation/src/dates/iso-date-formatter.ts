import { type Address, type Guest, id, immediately, type Methods, method, sizeT } from "@premain/phase/guest";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { type Part, requireOptions } from "../support/part.ts";
import { copied, properties, scalar } from "../support/record.ts";
import { timeOf } from "./date.ts";
import { conversions } from "./date-formatter.ts";
import { formatDate } from "./date-patterns.ts";
import { systemZone, zoneOf } from "./time-zone.ts";

/** `NSISO8601DateFormatOptions`. */
const Iso = {
  year: 1,
  month: 2,
  day: 16,
  time: 32,
  zone: 64,
  space: 128,
  dashes: 256,
  colons: 512,
  zoneColon: 1024,
  fraction: 2048,
} as const;
const INTERNET_DATE_TIME = 1907;
const isoFormatter = properties({ timeZone: copied, formatOptions: scalar(sizeT, INTERNET_DATE_TIME) });

function isoPattern(options: number): string {
  requireOptions(options, ~4, "an ISO 8601 date format");
  const when = (option: number, text: string): string => (options & option ? text : "");
  const date = [
    when(Iso.year, "yyyy"),
    when(Iso.month, "MM"),
    when(Iso.day, options & Iso.month ? "dd" : "DDD"),
  ]
    .filter(Boolean)
    .join(when(Iso.dashes, "-"));
  const time = when(Iso.time, ["HH", "mm", "ss"].join(when(Iso.colons, ":")) + when(Iso.fraction, ".SSS"));
  return (
    [date, time].filter(Boolean).join(when(Iso.space, " ") || "'T'") +
    when(Iso.zone, when(Iso.zoneColon, "XXXXX") || "XXXX")
  );
}

function isoFormatterMethods(): Methods {
  const timeZoneOf = (guest: Guest, self: Address): Address =>
    isoFormatter(guest, self).timeZone || systemZone(guest);
  return {
    ...isoFormatter.accessors(),
    ...isoFormatter.copying(),
    ...conversions((guest, self) =>
      immediately(() => [isoPattern(isoFormatter(guest, self).formatOptions), timeZoneOf(guest, self)]),
    ),
    "-timeZone": method([], id, timeZoneOf),
    "+stringFromDate:timeZone:formatOptions:": textMethod(
      [id, id, sizeT],
      nsString,
      function* (guest, _cls, date, timeZone, options) {
        return formatDate(isoPattern(options), yield* timeOf(guest, date), zoneOf(guest, timeZone));
      },
    ),
  };
}

export const isoDateFormatterPart: Part = {
  classes: [{ name: "NSISO8601DateFormatter", superclass: "NSFormatter", methods: isoFormatterMethods }],
};
