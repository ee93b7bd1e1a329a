import { type HostFunction, id, type Methods, sizeT, unmodelled } from "@premain/phase/guest";
import { membership, predefinedSet } from "../strings/character-set.ts";
import { Encoding } from "../strings/encodings.ts";
import { derivedString, nsString, optionalString, stringMethod } from "../strings/text-methods.ts";
import { percentDecode, percentEncode } from "./uri.ts";

function inUtf8(convert: (text: string) => string | undefined): HostFunction {
  return stringMethod([sizeT], optionalString, (_guest, text, encoding) => {
    const isAscii = encoding === Encoding.ascii && !/[^\p{ASCII}]|%[89a-f]/iu.test(text);
    return encoding === Encoding.utf8 || isAscii
      ? convert(text)
      : unmodelled(`percent escapes in the encoding ${encoding}`);
  });
}

export function escapingMethods(): Methods {
  return {
    "-stringByAddingPercentEncodingWithAllowedCharacters:": stringMethod([id], nsString, (guest, text, set) =>
      percentEncode(text, membership(guest, set)),
    ),
    "-stringByAddingPercentEscapesUsingEncoding:": inUtf8((text) => escapeSome(text, "", "#[]")),
    "-stringByReplacingPercentEscapesUsingEncoding:": inUtf8(percentDecode),
    "-stringByRemovingPercentEncoding": derivedString(percentDecode),
  };
}

export function escapeSome(text: string, left: string, escaped: string): string {
  const isLegal = predefinedSet("URLQueryAllowed");
  return percentEncode(
    text,
    (character) => left.includes(character) || (isLegal(character) && !escaped.includes(character)),
  );
}
