import { isAmerican, isUtf8, type Locale } from "./locale.ts";

export const DAYS: readonly string[] = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const MONTHS: readonly string[] =
  "January February March April May June July August September October November December".split(" ");

export const abbreviated = (name: string): string => name.slice(0, 3);

/** The `strftime` conversions that stand for several others. */
export function compositeFormats(locale: Locale): Partial<Record<string, string>> {
  const american = isAmerican(locale, "TIME");
  return {
    c: american ? "%a %b %e %X %Y" : "%a %b %e %H:%M:%S %Y",
    x: american ? "%m/%d/%Y" : "%m/%d/%y",
    X: "%H:%M:%S",
    r: "%I:%M:%S %p",
    D: "%m/%d/%y",
    F: "%Y-%m-%d",
    R: "%H:%M",
    T: "%H:%M:%S",
    v: "%e-%b-%Y",
    "+": "%a %b %e %H:%M:%S %Z %Y",
  };
}

export function codesetOf(locale: Locale): string {
  return isUtf8(locale) ? "UTF-8" : "US-ASCII";
}

/** What `nl_langinfo` gives, in the order of `<langinfo.h>`. */
export function languageItems(locale: Locale): (string | undefined)[] {
  const { c, x, X, r } = compositeFormats(locale);
  const eras = ["", "", "", "", ""];
  return [
    ...[codesetOf(locale), c, x, X, r, "AM", "PM"],
    ...[...DAYS, ...DAYS.map(abbreviated), ...MONTHS, ...MONTHS.map(abbreviated), ...eras],
    ...[".", isAmerican(locale, "NUMERIC") ? "," : "", "^[yY]", "^[nN]", "yes", "no"],
    ...[isAmerican(locale, "MONETARY") ? "-$" : "", "md"],
  ];
}

const UNSPECIFIED = 127;

/** The members of `struct lconv`: its strings, then its `char`s. */
export function numberConventions(locale: Locale): { strings: string[]; characters: number[] } {
  const numeric = isAmerican(locale, "NUMERIC") ? [".", ",", "\x03\x03"] : [".", "", ""];
  return isAmerican(locale, "MONETARY")
    ? {
        strings: [...numeric, "USD ", "$", ".", ",", "\x03\x03", "", "-"],
        characters: [2, 2, 1, 0, 1, 0, 1, 1, 1, 1, 0, 0, 1, 1],
      }
    : { strings: [...numeric, ...Array(7).fill("")], characters: Array(14).fill(UNSPECIFIED) };
}
