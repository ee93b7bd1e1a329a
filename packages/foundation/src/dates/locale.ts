import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  hostFunction,
  id,
  instanceState,
  type Methods,
  method,
  type PlainValue,
  ptr,
  sizeT,
  stringConstants,
  unmodelled,
} from "@premain/phase/guest";
import { makeStrings } from "../strings/string-lists.ts";
import { textOf } from "../strings/string-storage.ts";
import { equalityBy, nsString, textMethod } from "../strings/text-methods.ts";
import { DEVICE } from "../support/device.ts";
import { bridged, forwardsTo } from "../support/messages.ts";
import {
  autorelease,
  construct,
  copyByRetaining,
  newInstance,
  singleton,
  withFactories,
} from "../support/objects.ts";
import { aliases, type Part, tableOf, VALUE_PROTOCOLS } from "../support/part.ts";
import { makeObject, newObject } from "../values/plain.ts";

const localeState = instanceState(() => ({ identifier: DEVICE.locale as string }));
export const currentLocale: (guest: Guest) => Address = singleton("NSLocale");

export function localeIdentifier(guest: Guest, locale: Address): string {
  return locale === 0 ? DEVICE.locale : localeState(guest, locale).identifier;
}

/** Text that depends on the language, such as the names of months, is modelled only for the device's. */
export function requireEnglish(identifier: string, what: string): void {
  if (!/^(en([_-]US([_-]POSIX)?)?)?$/.test(identifier)) unmodelled(`${what} for the locale ${identifier}`);
}

function codesOf(identifier: string): {
  language?: string;
  script?: string;
  country?: string;
  variant?: string;
} {
  return (
    /^(?<language>[a-z]{2,3})?(?:[_-](?<script>[A-Z][a-z]{3}))?(?:[_-](?<country>[A-Z]{2}|\d{3}))?(?:[_-](?<variant>\w+))?/.exec(
      identifier,
    )?.groups ?? {}
  );
}

const inEnglish =
  (value: PlainValue) =>
  (identifier: string): PlainValue => {
    requireEnglish(identifier, "a convention");
    return value;
  };

/** By the name of each key's constant: its property, and how to work out its value. */
const KEYS: Readonly<
  Record<string, readonly [property: string, read: (identifier: string) => PlainValue | undefined]>
> = {
  Identifier: ["localeIdentifier", (identifier) => identifier],
  LanguageCode: ["languageCode", (identifier) => codesOf(identifier).language],
  ScriptCode: ["scriptCode", (identifier) => codesOf(identifier).script],
  CountryCode: ["countryCode", (identifier) => codesOf(identifier).country],
  VariantCode: ["variantCode", (identifier) => codesOf(identifier).variant],
  DecimalSeparator: ["decimalSeparator", inEnglish(".")],
  GroupingSeparator: ["groupingSeparator", inEnglish(",")],
  CurrencySymbol: ["currencySymbol", inEnglish("$")],
  CurrencyCode: ["currencyCode", inEnglish("USD")],
  UsesMetricSystem: ["usesMetricSystem", inEnglish(false)],
};

function* valueFor(guest: Guest, locale: Address, key: Address): GuestTask<Address> {
  const text = yield* textOf(guest, key);
  const [, read] = KEYS[text.replace(/^kCFLocale|Key$/g, "")] ?? unmodelled(`the locale key ${text}`);
  return makeObject(guest, read(localeIdentifier(guest, locale)));
}

function localeMethods(): Methods {
  const initialize = (guest: Guest, self: Address, identifier: string): Address => {
    localeState(guest, self).identifier = identifier;
    return self;
  };
  return withFactories("locale", ["WithLocaleIdentifier:"], {
    ...tableOf(Object.values(KEYS), ([name, read]) => ({
      [`-${name}`]: method([], id, (guest, self) => makeObject(guest, read(localeIdentifier(guest, self)))),
    })),
    "-usesMetricSystem": method(
      [],
      bool,
      (guest, self) => KEYS.UsesMetricSystem[1](localeIdentifier(guest, self)) === true,
    ),
    "-regionCode": forwardsTo("countryCode", [], id),
    "-calendarIdentifier": textMethod([], nsString, (guest, self) => {
      const identifier = localeIdentifier(guest, self);
      return /[_-](AF|IR|SA|TH)|^(fa|ps|th)\b|calendar=(?!gregorian)/.test(identifier)
        ? unmodelled(`the calendar of the locale ${identifier}`)
        : "gregorian";
    }),
    ...aliases("+currentLocale +autoupdatingCurrentLocale", method([], id, currentLocale)),
    "+systemLocale": method([], id, (guest) =>
      autorelease(guest, initialize(guest, newInstance(guest, "NSLocale"), "")),
    ),
    "+preferredLanguages": method([], id, (guest) => makeStrings(guest, [DEVICE.language])),
    "+characterDirectionForLanguage:": textMethod([nsString], sizeT, (_guest, _cls, language) =>
      /^(ar|ckb|dv|fa|he|iw|ps|sd|ug|ur|yi)($|[_-])/.test(language) ? 2 : 1,
    ),
    "-initWithLocaleIdentifier:": textMethod([nsString], id, initialize),
    "-objectForKey:": method([id], id, valueFor),
    ...equalityBy("NSLocale", localeIdentifier),
    "-copyWithZone:": copyByRetaining,
  });
}

export const localePart: Part = {
  classes: [{ name: "NSLocale", superclass: "NSObject", protocols: VALUE_PROTOCOLS, methods: localeMethods }],
  exports: {
    ...stringConstants(
      tableOf(Object.keys(KEYS), (name) => ({
        [`NSLocale${name}`]: `kCFLocale${name}Key`,
        [`kCFLocale${name}`]: `kCFLocale${name}Key`,
      })),
    ),
    ...stringConstants({
      NSCurrentLocaleDidChangeNotification: "kCFLocaleCurrentLocaleDidChangeNotification",
    }),
    CFLocaleCopyCurrent: hostFunction([], id, currentLocale),
    CFLocaleCreate: hostFunction([ptr, id], id, (guest, _allocator, identifier) =>
      construct(guest, "NSLocale", "initWithLocaleIdentifier:", identifier),
    ),
    CFLocaleCopyPreferredLanguages: hostFunction([], id, (guest) => newObject(guest, [DEVICE.language])),
    CFLocaleGetIdentifier: bridged("localeIdentifier", [], id),
    CFLocaleGetValue: bridged("objectForKey:", [id], id),
  },
};
