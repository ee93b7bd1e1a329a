import { id, type Methods } from "@premain/phase/guest";
import { membership, predefinedSet } from "../strings/character-set.ts";
import { derivedString, nsString, stringMethod } from "../strings/text-methods.ts";
import { aliases } from "../support/part.ts";
import { percentDecode, percentEncode } from "./uri.ts";

export function escapingMethods(): Methods {
  return {
    "-stringByAddingPercentEncodingWithAllowedCharacters:": stringMethod([id], nsString, (guest, text, set) =>
      percentEncode(text, membership(guest, set)),
    ),
    "-stringByAddingPercentEscapesUsingEncoding:": derivedString((text) => escapeSome(text, "", "#[]")),
    ...aliases(
      "-stringByRemovingPercentEncoding -stringByReplacingPercentEscapesUsingEncoding:",
      derivedString(percentDecode),
    ),
  };
}

export function escapeSome(text: string, left: string, escaped: string): string {
  const isLegal = predefinedSet("URLQueryAllowed");
  return percentEncode(
    text,
    (character) => left.includes(character) || (isLegal(character) && !escaped.includes(character)),
  );
}
