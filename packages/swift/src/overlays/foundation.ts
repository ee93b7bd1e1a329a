import {
  bool,
  double,
  type Exports,
  foundation,
  hostFunction,
  id,
  immediately,
  long,
  none,
  objcRuntime,
  ptr,
} from "@premain/phase/guest";
import { anyType } from "../metadata/existentials.ts";
import { systemType } from "../metadata/system-types.ts";
import { setPayloadCase } from "../metadata/values.ts";
import { castObject } from "../runtime/bridging.ts";
import { anyHashableType } from "../stdlib/any-hashable.ts";
import { dictionaryType } from "../stdlib/dictionary.ts";
import { releaseString, string, textOf } from "../stdlib/string-storage.ts";
import {
  type Argument,
  argument,
  givesCollection,
  givesOptionalText,
  givesSame,
  givesText,
  givesTexts,
  givesWrapped,
  message,
  result,
  same,
  text,
  type Wrapper,
  wrapped,
  wrapper,
} from "./wrappers.ts";

const ownedText: Argument = { ...text, dispose: releaseString };
/** Swift has no URL for the empty string, as Foundation has none for nil. */
const nonEmptyText = argument(string, id, (guest, bits) =>
  textOf(guest, bits) === "" ? 0 : foundation(guest).string(textOf(guest, bits)),
);

const url = wrapper("URL", "NSURL", {
  "6stringACSgSSh_tcfC": message("URLWithString:", [nonEmptyText], givesWrapped, "NSURL"),
  "15fileURLWithPathACSSh_tcfC": message("fileURLWithPath:", [text], givesWrapped, "NSURL"),
  "15fileURLWithPath11isDirectoryACSSh_SbtcfC": message(
    "fileURLWithPath:isDirectory:",
    [text, same(bool)],
    givesWrapped,
    "NSURL",
  ),
  "14absoluteStringSSvg": message("absoluteString", [], givesText),
  "4pathSSvg": message("path", [], givesText),
  "17lastPathComponentSSvg": message("lastPathComponent", [], givesText),
  "13pathExtensionSSvg": message("pathExtension", [], givesText),
  "6schemeSSSgvg": message("scheme", [], givesOptionalText),
  "4hostSSSgvg": message("host", [], givesOptionalText),
  "4userSSSgvg": message("user", [], givesOptionalText),
  "8passwordSSSgvg": message("password", [], givesOptionalText),
  "5querySSSgvg": message("query", [], givesOptionalText),
  "8fragmentSSSgvg": message("fragment", [], givesOptionalText),
  "06isFileB0Sbvg": message("isFileURL", [], givesSame(bool)),
  "22appendingPathComponentyACSSF": message("URLByAppendingPathComponent:", [text], givesWrapped),
  "22appendingPathComponent_11isDirectoryACSS_SbtF": message(
    "URLByAppendingPathComponent:isDirectory:",
    [text, same(bool)],
    givesWrapped,
  ),
  "22appendingPathExtensionyACSSF": message("URLByAppendingPathExtension:", [text], givesWrapped),
  "25deletingLastPathComponentACyF": message("URLByDeletingLastPathComponent", [], givesWrapped),
  "21deletingPathExtensionACyF": message("URLByDeletingPathExtension", [], givesWrapped),
});

const dateFrom = (selector: string): Exports[string] =>
  message(selector, [same(double)], givesWrapped, "NSDate");
const seconds = (selector: string): Exports[string] => message(selector, [], givesSame(double));

const comparison = (order: number): Exports[string] =>
  hostFunction([ptr, ptr], bool, function* (guest, ...values) {
    const [left, right] = values.map((value) => guest.memory.pointer(value));
    return (yield* objcRuntime(guest).send(left, "compare:", [id], long, right)) === order;
  });

const date = wrapper("Date", "NSDate", {
  ACycfC: message("date", [], givesWrapped, "NSDate"),
  "11distantPastACvgZ": message("distantPast", [], givesWrapped, "NSDate"),
  "13distantFutureACvgZ": message("distantFuture", [], givesWrapped, "NSDate"),
  "20timeIntervalSinceNowACSd_tcfC": dateFrom("dateWithTimeIntervalSinceNow:"),
  "21timeIntervalSince1970ACSd_tcfC": dateFrom("dateWithTimeIntervalSince1970:"),
  "026timeIntervalSinceReferenceB0ACSd_tcfC": dateFrom("dateWithTimeIntervalSinceReferenceDate:"),
  "20timeIntervalSinceNowSdvg": seconds("timeIntervalSinceNow"),
  "21timeIntervalSince1970Sdvg": seconds("timeIntervalSince1970"),
  "026timeIntervalSinceReferenceB0Sdvg": seconds("timeIntervalSinceReferenceDate"),
  "17timeIntervalSinceySdACF": message("timeIntervalSinceDate:", [wrapped], givesSame(double)),
  "7compareySo18NSComparisonResultVACF": message("compare:", [wrapped], givesSame(long)),
  "1loiySbAC_ACtFZ": comparison(-1),
  "1goiySbAC_ACtFZ": comparison(1),
  "18addingTimeIntervalyACSdF": message("dateByAddingTimeInterval:", [same(double)], givesWrapped),
});

const givesUserInfo = givesCollection((guest) =>
  systemType(guest, dictionaryType, systemType(guest, anyHashableType), anyType(guest)),
);

const givesOptionalAny = result(none, id, function* (guest, object, address) {
  const isSome = object !== 0 && (yield* castObject(guest, address, anyType(guest), object));
  yield* setPayloadCase(guest, anyType(guest), address, isSome ? 0 : 1, 1);
});

const givesObject = result(id, id, (guest, object) => immediately(() => objcRuntime(guest).retain(object)));

const notification = wrapper("Notification", "NSNotification", {
  "4nameSo18NSNotificationNameavg": message("name", [], givesObject),
  "6objectypSgvg": message("object", [], givesOptionalAny),
  "8userInfoSDys11AnyHashableVypGSgvg": message("userInfo", [], givesUserInfo),
});

const uuid = wrapper("UUID", "NSUUID", {
  ACycfC: message("UUID", [], givesWrapped, "NSUUID"),
  "10uuidStringACSgSSh_tcfC": message("initWithUUIDString:", [text], givesWrapped, "NSUUID"),
  "10uuidStringSSvg": message("UUIDString", [], givesText),
});

const locale = wrapper("Locale", "NSLocale", {
  "7currentACvgZ": message("currentLocale", [], givesWrapped, "NSLocale"),
  "19autoupdatingCurrentACvgZ": message("autoupdatingCurrentLocale", [], givesWrapped, "NSLocale"),
  "18preferredLanguagesSaySSGvgZ": message("preferredLanguages", [], givesTexts, "NSLocale"),
  "10identifierSSvg": message("localeIdentifier", [], givesText),
  "10identifierACSS_tcfC": message("localeWithLocaleIdentifier:", [ownedText], givesWrapped, "NSLocale"),
});

const indexPath = wrapper(
  "IndexPath",
  "NSIndexPath",
  {
    "5UIKitE3row7sectionACSi_SitcfC": message(
      "indexPathForRow:inSection:",
      [same(long), same(long)],
      givesWrapped,
      "NSIndexPath",
    ),
    "5UIKitE4item7sectionACSi_SitcfC": message(
      "indexPathForItem:inSection:",
      [same(long), same(long)],
      givesWrapped,
      "NSIndexPath",
    ),
    "5UIKitE3rowSivg": message("row", [], givesSame(long)),
    "5UIKitE4itemSivg": message("item", [], givesSame(long)),
    "5UIKitE7sectionSivg": message("section", [], givesSame(long)),
  },
  "07NSIndexC0",
);

const CHARACTER_SETS = {
  whitespaces: "whitespace",
  whitespacesAndNewlines: "whitespaceAndNewline",
  newlines: "newline",
  decimalDigits: "decimalDigit",
  letters: "letter",
  lowercaseLetters: "lowercaseLetter",
  uppercaseLetters: "uppercaseLetter",
  alphanumerics: "alphanumeric",
  controlCharacters: "control",
  urlQueryAllowed: "URLQueryAllowed",
};

const characterSet = wrapper(
  "CharacterSet",
  "NSCharacterSet",
  {
    ...Object.fromEntries(
      Object.entries(CHARACTER_SETS).map(([name, kind]) => [
        `${name.length}${name}ACvgZ`,
        message(`${kind}CharacterSet`, [], givesWrapped, "NSCharacterSet"),
      ]),
    ),
    "12charactersInACSSh_tcfC": message(
      "characterSetWithCharactersInString:",
      [text],
      givesWrapped,
      "NSCharacterSet",
    ),
    "8invertedACvg": message("invertedSet", [], givesWrapped),
  },
  "011NSCharacterC0",
);

export const foundationWrappers: readonly Wrapper[] = [
  url,
  date,
  notification,
  uuid,
  locale,
  indexPath,
  wrapper("URLRequest", "NSURLRequest"),
  wrapper(
    "TimeZone",
    "NSTimeZone",
    { "7currentACvgZ": message("defaultTimeZone", [], givesWrapped, "NSTimeZone") },
    "06NSTimeC0",
  ),
  wrapper("Calendar", "NSCalendar", {
    "7currentACvgZ": message("currentCalendar", [], givesWrapped, "NSCalendar"),
  }),
  characterSet,
  wrapper("DateComponents", "NSDateComponents", {}, "06NSDateC0"),
  wrapper("IndexSet", "NSIndexSet", {}, "07NSIndexC0"),
];
