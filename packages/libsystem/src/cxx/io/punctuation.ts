import { type GuestTask, none, uint8 } from "@premain/phase/guest";
import type { ByteString } from "../../text.ts";
import { stringResult } from "../std/calls.ts";
import { numpunct } from "./facets.ts";
import type { Ios } from "./ios.ts";
import { cxxLocales } from "./locale.ts";

/** What a stream's `numpunct` facet says. */
export interface Punctuation {
  readonly point: ByteString;
  readonly separator: ByteString;
  /** The sizes of groups of digits, from the right. The last repeats. */
  readonly grouping: ByteString;
  /** For `false` and `true`. */
  readonly names: readonly [ByteString, ByteString];
}

const CLASSIC: Punctuation = { point: ".", separator: ",", grouping: "", names: ["false", "true"] };

export function* punctuationOf({ guest, locale }: Ios): GuestTask<Punctuation> {
  const facet = cxxLocales(guest).customFacet(locale, numpunct);
  if (facet === undefined) return CLASSIC;
  function* character(self: number, name: string): GuestTask<ByteString> {
    return String.fromCharCode(yield* numpunct.call(guest, self, `do_${name}() const`, [], uint8));
  }
  const text = (name: string): GuestTask<ByteString> =>
    stringResult(guest, numpunct.call(guest, facet, `do_${name}() const`, [], none));
  return {
    point: yield* character(facet, "decimal_point"),
    separator: yield* character(facet, "thousands_sep"),
    grouping: yield* text("grouping"),
    names: [yield* text("falsename"), yield* text("truename")],
  };
}

export function groupDigits({ grouping, separator }: Punctuation, digits: ByteString): ByteString {
  const groups: ByteString[] = [];
  let end = digits.length;
  for (let index = 0; end > 0; index++) {
    const size = grouping.charCodeAt(Math.min(index, grouping.length - 1));
    const start = size > 0 && size < 127 ? Math.max(end - size, 0) : 0;
    groups.unshift(digits.slice(start, end));
    end = start;
  }
  return groups.join(separator);
}
