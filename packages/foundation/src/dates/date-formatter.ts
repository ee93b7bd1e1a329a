import { version } from "@premain/phase";
import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  guestProcess,
  type HostFunction,
  id,
  immediately,
  type Methods,
  method,
  sizeT,
  unmodelled,
} from "@premain/phase/guest";
import { makeStrings } from "../strings/string-lists.ts";
import { optionalText } from "../strings/string-storage.ts";
import { nsString, optionalString, textMethod } from "../strings/text-methods.ts";
import { send } from "../support/messages.ts";
import { abstractMethods, classNamed, isKind } from "../support/objects.ts";
import { aliases, type Part, requireOptions } from "../support/part.ts";
import { copied, flag, properties, scalar } from "../support/record.ts";
import { regionalGetters } from "./calendar.ts";
import { makeDate, timeOf } from "./date.ts";
import { formatDate, hasNames, MONTHS, parseDate, WEEKDAYS } from "./date-patterns.ts";
import { localeIdentifier, requireEnglish } from "./locale.ts";
import { systemZone, zoneOf } from "./time-zone.ts";

const formatter = properties({
  dateFormat: copied,
  dateStyle: scalar(sizeT, 0),
  timeStyle: scalar(sizeT, 0),
  locale: copied,
  timeZone: copied,
  calendar: copied,
  lenient: flag(),
  doesRelativeDateFormatting: scalar(bool, false),
  formatterBehavior: scalar(sizeT, 1040),
});
/** By `NSDateFormatterStyle`. */
const DATE_STYLES = ["", "M/d/yy", "MMM d, y", "MMMM d, y", "EEEE, MMMM d, y"];
const TIME_STYLES = ["", "h:mm a", "h:mm:ss a", "h:mm:ss a z", "h:mm:ss a zzzz"];

function stylePattern(guest: Guest, dateStyle: number, timeStyle: number): string {
  const { platform, os } = guestProcess(guest);
  // Since iOS 17 and macOS 14 the space before AM is a narrow one.
  const time = TIME_STYLES[timeStyle]?.replace(
    " a",
    os >= version(platform === "macOS" ? 14 : 17) ? "\u202fa" : " a",
  );
  return [DATE_STYLES[dateStyle], time].filter(Boolean).join(dateStyle === 1 ? ", " : " 'at' ");
}

function* patternOf(guest: Guest, self: Address): GuestTask<string> {
  const { dateFormat, dateStyle, timeStyle, locale, doesRelativeDateFormatting } = formatter(guest, self);
  const pattern = (yield* optionalText(guest, dateFormat)) ?? stylePattern(guest, dateStyle, timeStyle);
  if (doesRelativeDateFormatting) unmodelled("relative date formatting");
  const identifier = localeIdentifier(guest, locale);
  // These languages have their own digits or calendars.
  if (dateFormat === 0 || hasNames(pattern) || /^(ar|bn|fa|mr|my|ne|th)|@/.test(identifier))
    requireEnglish(identifier, "a date format");
  return pattern;
}

/** `-stringFromDate:` and `-dateFromString:`, from a formatter's pattern and time zone. */
function conversions(
  settingsOf: (guest: Guest, self: Address) => GuestTask<[pattern: string, timeZone: Address]>,
): Methods {
  return {
    ...aliases(
      "-stringFromDate: -stringForObjectValue:",
      textMethod([id], optionalString, function* (guest, self, date) {
        if (!isKind(guest, date, "NSDate")) return undefined;
        const [pattern, timeZone] = yield* settingsOf(guest, self);
        return formatDate(pattern, yield* timeOf(guest, date), zoneOf(guest, timeZone));
      }),
    ),
    "-dateFromString:": textMethod([optionalString], id, function* (guest, self, text) {
      const [pattern, timeZone] = yield* settingsOf(guest, self);
      return text === undefined ? 0 : makeDate(guest, parseDate(pattern, text, zoneOf(guest, timeZone)));
    }),
  };
}

function dateFormatterMethods(): Methods {
  const symbols = (names: readonly string[], length?: number): HostFunction =>
    method([], id, (guest, self) => {
      requireEnglish(localeIdentifier(guest, formatter(guest, self).locale), "the names in dates");
      return makeStrings(
        guest,
        names.map((name) => name.slice(0, length)),
      );
    });
  return {
    ...formatter.accessors(),
    ...formatter.copying(),
    ...regionalGetters(formatter),
    ...conversions(function* (guest, self) {
      return [yield* patternOf(guest, self), formatter(guest, self).timeZone];
    }),
    "-dateFormat": textMethod([], nsString, patternOf),
    "-calendar": method(
      [],
      id,
      (guest, self) =>
        formatter(guest, self).calendar || send(guest, classNamed(guest, "NSCalendar"), "currentCalendar"),
    ),
    "-monthSymbols": symbols(MONTHS),
    "-shortMonthSymbols": symbols(MONTHS, 3),
    "-weekdaySymbols": symbols(WEEKDAYS),
    "-shortWeekdaySymbols": symbols(WEEKDAYS, 3),
    "-veryShortWeekdaySymbols": symbols(WEEKDAYS, 1),
    "+localizedStringFromDate:dateStyle:timeStyle:": textMethod(
      [id, sizeT, sizeT],
      nsString,
      function* (guest, _cls, date, dateStyle, timeStyle) {
        return formatDate(
          stylePattern(guest, dateStyle, timeStyle),
          yield* timeOf(guest, date),
          zoneOf(guest, 0),
        );
      },
    ),
  };
}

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

export const dateFormatterPart: Part = {
  classes: [
    {
      name: "NSFormatter",
      superclass: "NSObject",
      protocols: ["NSCopying", "NSCoding"],
      methods: () => abstractMethods({ "-stringForObjectValue:": [[id], id] }),
    },
    { name: "NSDateFormatter", superclass: "NSFormatter", methods: dateFormatterMethods },
    { name: "NSISO8601DateFormatter", superclass: "NSFormatter", methods: isoFormatterMethods },
  ],
};
