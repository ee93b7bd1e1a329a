import { sum } from "@premain/phase";
import {
  type Address,
  bool,
  type Exports,
  foundation,
  type Guest,
  type HostFunction,
  hostFunction,
  immediately,
  long,
  named,
  none,
  objcRuntime,
  ptr,
  sizeT,
  uint8,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import type { SystemType } from "../metadata/system-types.ts";
import { strongReference } from "../metadata/value-models.ts";
import { reference } from "../objects/references.ts";
import { elementAddresses, elementsOf } from "./array-storage.ts";
import { characters } from "./characters.ts";
import { fatalError } from "./fatal.ts";
import { hashingBy } from "./hashable.ts";
import { combine, hashOf } from "./hasher.ts";
import {
  append,
  decode,
  limitLength,
  literalString,
  makeString,
  type StringBits,
  string,
  takeText,
  textAt,
  textOf,
  utf8Of,
} from "./string-storage.ts";

const STATIC_STRING_STRIDE = 24;

/** Strings compare and hash by their normal form C. */
const normalized = (text: string): Buffer => Buffer.from(text.normalize());
/** A byte that UTF-8 never has ends it, so that pieces of a string do not hash as the whole does. */
const hashBytes = (text: string): Uint8Array => Buffer.concat([normalized(text), Uint8Array.of(0xff)]);

const ESCAPES: Readonly<Record<string, string>> = { "\0": "0", "\t": "t", "\n": "n", "\r": "r" };

function quoted(text: string): string {
  const escaped = text.replace(/["'\\]|[^ -~\u0080-\u{10ffff}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0");
    return `\\${/["'\\]/.test(character) ? character : (ESCAPES[character] ?? `u{${code}}`)}`;
  });
  return `"${escaped}"`;
}

/** Those types that are a string and nothing more. */
const storedAsString: Omit<SystemType, "mangled"> = {
  values: (guest) => strongReference(guest, 2, 8),
  hashing: hashingBy((guest, value) => hashBytes(textAt(guest, value))),
  describe: (guest, value, _, debug) =>
    immediately(() => (debug ? quoted(textAt(guest, value)) : textAt(guest, value))),
};

export const stringType: SystemType = {
  mangled: "SS",
  ...storedAsString,
  bridge: {
    className: "NSString",
    toObject: (guest, value) =>
      immediately(() => objcRuntime(guest).retain(foundation(guest).string(textAt(guest, value)))),
    *fromObject(guest, value, object) {
      guest.memory.store(string, value, makeString(guest, yield* foundation(guest).textOf(object)));
      return true;
    },
  },
};

export const stringTypes: readonly SystemType[] = [
  stringType,
  { mangled: "SJ", ...storedAsString },
  { mangled: "s26DefaultStringInterpolationV", ...storedAsString },
  { mangled: "Ss", values: (guest) => strongReference(guest, 4, 24) },
  { mangled: "SS5IndexV", values: () => ({ size: 8, alignment: 8 }) },
  { mangled: "s12StaticStringV", values: () => ({ size: 17, alignment: 8 }) },
];

/** The first word is a scalar, if the flags say so. */
export function staticText(guest: Guest, start: Address, count: number, flags: number): string {
  if (flags & 1) return start <= 0x10ffff ? String.fromCodePoint(start) : "\ufffd";
  return count === 0 ? "" : decode(guest.memory.bytes(start, count));
}

const order = (guest: Guest, left: StringBits, right: StringBits): number =>
  Buffer.compare(normalized(textOf(guest, left)), normalized(textOf(guest, right)));

const mapped = (change: (text: string) => string): HostFunction =>
  hostFunction([string], string, (guest, self) => makeString(guest, change(textOf(guest, self))));

function hasAffix(atEnd: boolean): HostFunction {
  return hostFunction([string, string], bool, (guest, affix, self) => {
    const [wanted, all] = [affix, self].map((each) => characters(textOf(guest, each).normalize()));
    return wanted.every(
      (character, index) => character === all[index + (atEnd ? all.length - wanted.length : 0)],
    );
  });
}

export const stringFunctions: Exports = {
  ...named(
    "$sSS21_builtinStringLiteral17utf8CodeUnitCount7isASCIISSBp_BwBi1_tcfC $sSJ38_builtinExtendedGraphemeClusterLiteral17utf8CodeUnitCount7isASCIISJBp_BwBi1_tcfC",
    hostFunction([ptr, sizeT, uint8], string, (guest, start, count, ascii) =>
      literalString(guest, start, count, !!(ascii & 1)),
    ),
  ),
  $sS2SycfC: hostFunction([], string, (guest) => makeString(guest, "")),
  $sSS9repeating5countS2S_SitcfC: hostFunction([string, long], string, function* (guest, piece, count) {
    if (count < 0) fatalError(guest, "Negative count not allowed");
    const text = yield* takeText(guest, piece);
    limitLength(text.length * count);
    return makeString(guest, text.repeat(count));
  }),

  ...named(
    "$sSS6appendyySSF $sSS6appendyySJF $sSS6append10contentsOfySS_tF $sSS5writeyySSF $ss26DefaultStringInterpolationV13appendLiteralyySSF",
    swiftFunction([string], none, (guest, { self }, other) => append(guest, self, utf8Of(guest, other))),
  ),
  $sSS2peoiyySSz_SStFZ: hostFunction([ptr, string], none, (guest, self, other) =>
    append(guest, self, utf8Of(guest, other)),
  ),
  $sSS1poiyS2S_SStFZ: hostFunction([string, string], string, (guest, left, right) =>
    makeString(guest, Buffer.concat([utf8Of(guest, left), utf8Of(guest, right)])),
  ),
  ...named(
    "$ss11_StringGutsV4growyySiF $sSS15reserveCapacityyySiF",
    swiftFunction([long], none, (guest, { self }, capacity) =>
      append(guest, self, new Uint8Array(), capacity),
    ),
  ),
  $ss26DefaultStringInterpolationV15literalCapacity18interpolationCountABSi_SitcfC: hostFunction(
    [],
    string,
    (guest) => makeString(guest, ""),
  ),
  // The interpolation's storage becomes the string, and both are in x0 and x1.
  $sSS19stringInterpolationSSs013DefaultStringB0V_tcfC: hostFunction([], none, () => {}),

  ...named(
    "$ss27_stringCompareWithSmolCheck__9expectingSbs11_StringGutsV_ADs01_G16ComparisonResultOtF $ss14_stringCompare__9expectingSbs11_StringGutsV_ADs01_D16ComparisonResultOtF",
    hostFunction(
      [string, string, uint8],
      bool,
      (guest, left, right, less) => order(guest, left, right) === (less & 1 ? -1 : 0),
    ),
  ),
  $sSS2eeoiySbSS_SStFZ: hostFunction(
    [string, string],
    bool,
    (guest, left, right) => order(guest, left, right) === 0,
  ),
  $sSS1loiySbSS_SStFZ: hostFunction(
    [string, string],
    bool,
    (guest, left, right) => order(guest, left, right) < 0,
  ),
  $sSS9hasPrefixySbSSF: hasAffix(false),
  $sSS9hasSuffixySbSSF: hasAffix(true),
  $sSS4hash4intoys6HasherVz_tF: hostFunction([ptr, string], none, (guest, hasher, self) =>
    combine(guest, hasher, hashBytes(textOf(guest, self))),
  ),
  $sSS9hashValueSivg: hostFunction([string], uint64, (guest, self) =>
    hashOf(guest, 0n, hashBytes(textOf(guest, self))),
  ),
  ...named(
    "$ss21_findStringSwitchCase5cases6stringSiSays06StaticB0VG_SStF $ss30_findStringSwitchCaseWithCache5cases6string5cacheSiSays06StaticB0VG_SSs07_OpaquebcF0VztF",
    hostFunction([reference, string], long, (guest, cases, wanted) => {
      const { memory } = guest;
      const text = textOf(guest, wanted).normalize();
      return elementAddresses(guest, cases, STATIC_STRING_STRIDE).findIndex(
        (entry) =>
          staticText(
            guest,
            memory.pointer(entry),
            memory.load(sizeT, entry + 8),
            memory.u8(entry + 16),
          ).normalize() === text,
      );
    }),
  ),
  $ss12StaticStringV11descriptionSSvg: hostFunction([ptr, sizeT, uint8], string, (guest, ...parts) =>
    makeString(guest, staticText(guest, ...parts)),
  ),

  $sSS7isEmptySbvg: hostFunction([string], bool, (guest, self) => utf8Of(guest, self).length === 0),
  $sSS9UTF16ViewV5countSivg: hostFunction([string], sizeT, (guest, self) => textOf(guest, self).length),
  // Swift maps each scalar by itself, so a sigma at the end of a word is like any other.
  $sSS10lowercasedSSyF: mapped((text) => [...text].map((scalar) => scalar.toLowerCase()).join("")),
  $sSS10uppercasedSSyF: mapped((text) => text.toUpperCase()),
  $sSS16debugDescriptionSSvg: mapped(quoted),
  $sSKsSS7ElementRtzrlE6joined9separatorS2S_tF: swiftFunction(
    [string, ptr],
    string,
    (guest, { self }, separator, type) => {
      const pieces =
        elementsOf(guest, { type, value: self }) ??
        unmodelled("joining a Swift collection that is not an array");
      const between = utf8Of(guest, separator);
      const parts = pieces
        .flatMap(({ value }) => [between, utf8Of(guest, guest.memory.load(string, value))])
        .slice(1);
      return makeString(guest, Buffer.concat(parts, limitLength(sum(parts, ({ length }) => length))));
    },
  ),
};
