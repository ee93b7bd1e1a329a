import { abbreviated, compositeFormats, DAYS, MONTHS } from "../locale/conventions.ts";
import type { Locale } from "../locale/locale.ts";
import { type BrokenDownTime, startOfDay, toCivil } from "./calendar.ts";

/** What the text gave. The members beyond those of `struct tm` are resolved at the end. */
type Fields = Partial<BrokenDownTime> & {
  century?: number;
  shortYear?: number;
  isAfternoon?: boolean;
  seconds?: number;
  zoneName?: string;
  sundayWeek?: number;
  mondayWeek?: number;
};

type Numeric = [digits: number, least: number, most: number, fields: (value: number) => Fields];

const DAY_OF_MONTH: Numeric = [2, 1, 31, (day) => ({ day })];
const HOUR_24: Numeric = [2, 0, 24, (hour) => ({ hour })];
const HOUR_12: Numeric = [2, 1, 12, (hour) => ({ hour })];
const NUMBERS: Partial<Record<string, Numeric>> = {
  C: [2, 0, 99, (century) => ({ century })],
  d: DAY_OF_MONTH,
  e: DAY_OF_MONTH,
  H: HOUR_24,
  k: HOUR_24,
  I: HOUR_12,
  l: HOUR_12,
  j: [3, 1, 366, (day) => ({ yearDay: day - 1 })],
  M: [2, 0, 59, (minute) => ({ minute })],
  m: [2, 1, 12, (month) => ({ month: month - 1 })],
  S: [2, 0, 60, (second) => ({ second })],
  s: [15, 0, Infinity, (seconds) => ({ seconds })],
  U: [2, 0, 53, (sundayWeek) => ({ sundayWeek })],
  W: [2, 0, 53, (mondayWeek) => ({ mondayWeek })],
  u: [1, 1, 7, (weekday) => ({ weekday: weekday % 7 })],
  w: [1, 0, 6, (weekday) => ({ weekday })],
  Y: [4, 0, 9999, (year) => ({ year: year - 1900 })],
  y: [2, 0, 99, (shortYear) => ({ shortYear })],
};

/** The length of what a conversion matched at the start of the text, and what that says. */
type Match = [length: number, fields: Fields] | undefined;

function matchName(text: string, names: readonly string[], fields: (index: number) => Fields): Match {
  const forms = [...names, ...names.map(abbreviated)];
  const index = forms.findIndex((form) => text.slice(0, form.length).toLowerCase() === form.toLowerCase());
  return index < 0 ? undefined : [forms[index].length, fields(index % names.length)];
}

function matchPattern(
  text: string,
  pattern: RegExp,
  fields: (groups: string[]) => Fields | undefined,
): Match {
  const groups = pattern.exec(text);
  const found = groups && fields(groups);
  return groups && found ? [groups[0].length, found] : undefined;
}

function matchConversion(letter: string, text: string): Match {
  const numeric = NUMBERS[letter];
  if (numeric !== undefined) {
    const [digits, least, most, fields] = numeric;
    return matchPattern(
      text,
      new RegExp(`^${"ekl".includes(letter) ? " ?" : ""}\\d{1,${digits}}`),
      ([number]) => (Number(number) >= least && Number(number) <= most ? fields(Number(number)) : undefined),
    );
  }
  if ("Aa".includes(letter)) return matchName(text, DAYS, (weekday) => ({ weekday }));
  if ("Bbh".includes(letter)) return matchName(text, MONTHS, (month) => ({ month }));
  if (letter === "p") return matchName(text, ["AM", "PM"], (index) => ({ isAfternoon: index === 1 }));
  if ("nt".includes(letter)) return matchPattern(text, /^[ \t-\r]*/, () => ({}));
  if (letter === "Z") return matchPattern(text, /^[A-Z]+/, ([zoneName]) => ({ zoneName }));
  if (letter === "z")
    return matchPattern(text, /^([-+])(\d\d)(\d\d)?/, ([, sign, hours, minutes = "0"]) => ({
      offset: (sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes)),
    }));
  return letter === "%" && text[0] === "%" ? [1, {}] : undefined;
}

/** Works out the fields that follow from those that were given. */
function complete(fields: Fields): Fields {
  const { century, shortYear, isAfternoon, sundayWeek, mondayWeek, weekday } = fields;
  const result = { ...fields };
  if (century !== undefined) result.year = century * 100 + (shortYear ?? 0) - 1900;
  else if (shortYear !== undefined) result.year = shortYear < 69 ? shortYear + 100 : shortYear;
  if (isAfternoon !== undefined && fields.hour !== undefined)
    result.hour = (fields.hour % 12) + (isAfternoon ? 12 : 0);
  const { year, month, day } = result;
  if (year === undefined) return result;

  const week = sundayWeek ?? mondayWeek;
  if (week !== undefined && weekday !== undefined) {
    const first = sundayWeek === undefined ? 1 : 0;
    const firstWeekStart = (first - toCivil(startOfDay(year, 0, 1)).weekday + 7) % 7;
    result.yearDay ??= firstWeekStart + (week - 1) * 7 + ((weekday - first + 7) % 7);
  }
  const hasDate = month !== undefined && day !== undefined;
  if (!hasDate && result.yearDay === undefined) return result;
  const date = toCivil(
    hasDate ? startOfDay(year, month, day) : startOfDay(year, 0, (result.yearDay ?? 0) + 1),
  );
  return { month: date.month, day: date.day, weekday: date.weekday, yearDay: date.yearDay, ...result };
}

/** `strptime`: how much of the text the format matched, and the fields that it gave. */
export function parseTime(locale: Locale, text: string, format: string): Match {
  const composites = compositeFormats(locale);
  const expand = (part: string): string =>
    part.replace(/%[-_0]?[EO]?(.)/gs, (_whole, letter: string) => {
      const composite = composites[letter];
      return composite === undefined ? `%${letter}` : expand(composite);
    });
  let length = 0;
  const fields: Fields = {};
  for (const [literal, letter] of expand(format).matchAll(/%(.)|./gs)) {
    const conversion = letter ?? (/[ \t-\r]/.test(literal) ? "n" : undefined);
    const rest = text.slice(length);
    const match: Match = conversion
      ? matchConversion(conversion, rest)
      : rest[0] === literal
        ? [1, {}]
        : undefined;
    if (match === undefined) return undefined;
    length += match[0];
    Object.assign(fields, match[1]);
  }
  return [length, complete(fields)];
}
