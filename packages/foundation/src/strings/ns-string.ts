import {
  type Address,
  bool,
  double,
  float,
  type Guest,
  type GuestTask,
  hostSymbol,
  id,
  int,
  int64,
  type Methods,
  method,
  none,
  nsRange,
  objcRuntime,
  ptr,
  type Range,
  sizeT,
  uint16,
  unmodelled,
  varargs,
} from "@premain/phase/guest";
import { currentLocale, localeIdentifier, requireEnglish } from "../dates/locale.ts";
import { cString, storeOut, viewBytes, writeBytes } from "../support/buffers.ts";
import {
  checkRange,
  endOf,
  Failure,
  fail,
  formatIndex,
  INVALID_ARGUMENT,
  OUT_OF_RANGE,
  required,
} from "../support/failure.ts";
import { send, sendFor } from "../support/messages.ts";
import {
  abstractInitializer,
  abstractMethods,
  autorelease,
  classNamed,
  clusterAllocation,
  discard,
  peek,
  retain,
  staticObjectMethods,
  withFactories,
} from "../support/objects.ts";
import {
  aliases,
  CLUSTER_PROTOCOLS,
  capitalize,
  constant,
  type Part,
  requireOptions,
  tableOf,
} from "../support/part.ts";
import { bytesOf, makeData } from "../values/data-storage.ts";
import { codecFor, Encoding, encodePrefix, externalBytes } from "./encodings.ts";
import { formatText } from "./format.ts";
import { applyEdits, fold, replaceAll } from "./searching.ts";
import {
  constantCharacters,
  cStringOf,
  makeString,
  newString,
  storedText,
  stringState,
  substring,
  textOf,
  wholeRange,
} from "./string-storage.ts";
import { derivedString, equalityBy, nsString, stringMethod, textMethod } from "./text-methods.ts";

/** Finishes an initializer. `undefined` fails it. */
export function* initializeString(guest: Guest, self: Address, text: string | undefined): GuestTask<Address> {
  if (text === undefined) return yield* discard(guest, self);
  const state = peek(guest, stringState, self) ?? abstractInitializer(guest, self);
  state.text = text;
  return self;
}

function fromBytes(
  guest: Guest,
  self: Address,
  bytes: Address,
  length: number,
  encoding: number,
): GuestTask<Address> {
  return initializeString(guest, self, codecFor(encoding).decode(viewBytes(guest, bytes, length)));
}

function fromCString(
  guest: Guest,
  self: Address,
  text: Address,
  encoding: number = Encoding.utf8,
): GuestTask<Address> {
  return fromBytes(
    guest,
    self,
    text,
    guest.memory.cStringBytes(required(text, "NULL cString")).length,
    encoding,
  );
}

function* fromFormat(guest: Guest, self: Address, format: Address, args: Address): GuestTask<Address> {
  return yield* initializeString(
    guest,
    self,
    yield* formatText(guest, yield* textOf(guest, required(format)), args),
  );
}

function* fromLocalizedFormat(
  guest: Guest,
  self: Address,
  format: Address,
  locale: Address,
  args: Address,
): GuestTask<Address> {
  const pattern = yield* textOf(guest, required(format));
  const text = yield* formatText(guest, pattern, args);
  if (locale !== 0 && /%[\d$.+ #-]*[hlqz]*[dfiu]/.test(pattern)) {
    requireEnglish(localeIdentifier(guest, locale), "a number in a format");
    if (/(?<![.\d])\d{4}/.test(text)) unmodelled("grouping the digits of a number in a localized format");
  }
  return yield* initializeString(guest, self, text);
}

/** The `NoCopy` initializers copy, so they free at once what they are asked to free. */
function* freeing(
  guest: Guest,
  buffer: Address,
  shouldFree: boolean,
  initializer: GuestTask<Address>,
): GuestTask<Address> {
  const string = yield* initializer;
  if (string !== 0 && shouldFree) guest.heap.free(buffer);
  return string;
}

function initializers(): Methods {
  const fromCharacters = (
    guest: Guest,
    self: Address,
    characters: Address,
    length: number,
  ): GuestTask<Address> => fromBytes(guest, self, characters, length * 2, Encoding.utf16LittleEndian);
  return withFactories(
    "string",
    [
      "",
      "WithString:",
      "WithFormat:",
      "WithUTF8String:",
      "WithCString:",
      "WithCString:encoding:",
      "WithCharacters:length:",
    ],
    {
      "-initWithString:": method([id], id, function* (guest, self, other) {
        return yield* initializeString(guest, self, yield* textOf(guest, required(other)));
      }),
      "-initWithFormat:": method([id, varargs], id, fromFormat),
      "-initWithFormat:arguments:": method([id, ptr], id, fromFormat),
      "-initWithFormat:locale:": method([id, id, varargs], id, fromLocalizedFormat),
      "-initWithFormat:locale:arguments:": method([id, id, ptr], id, fromLocalizedFormat),
      "-initWithUTF8String:": method([cString], id, fromCString),
      "-initWithCString:": method([cString], id, (guest, self, text) =>
        fromCString(guest, self, text, Encoding.macRoman),
      ),
      "-initWithCString:encoding:": method([cString, sizeT], id, fromCString),
      "-initWithBytes:length:encoding:": method([ptr, sizeT, sizeT], id, fromBytes),
      "-initWithBytesNoCopy:length:encoding:freeWhenDone:": method(
        [ptr, sizeT, sizeT, bool],
        id,
        (guest, self, bytes, length, encoding, shouldFree) =>
          freeing(guest, bytes, shouldFree, fromBytes(guest, self, bytes, length, encoding)),
      ),
      "-initWithCharacters:length:": method([ptr, sizeT], id, fromCharacters),
      "-initWithCharactersNoCopy:length:freeWhenDone:": method(
        [ptr, sizeT, bool],
        id,
        (guest, self, characters, length, shouldFree) =>
          freeing(guest, characters, shouldFree, fromCharacters(guest, self, characters, length)),
      ),
      "-initWithData:encoding:": method([id, sizeT], id, function* (guest, self, data, encoding) {
        return yield* initializeString(guest, self, codecFor(encoding).decode(yield* bytesOf(guest, data)));
      }),
    },
  );
}

export function copyCString(
  guest: Guest,
  text: string,
  buffer: Address,
  size: number,
  encoding: number = Encoding.utf8,
): boolean {
  const bytes = codecFor(encoding).encode(`${text}\0`);
  if (bytes === undefined || bytes.length > size) return false;
  guest.memory.write(buffer, bytes);
  return true;
}

function conversions(): Methods {
  const toData = (guest: Guest, text: string, encoding: number, lossy = false): Address =>
    makeData(guest, externalBytes(text, encoding, lossy));
  return {
    ...aliases(
      "-UTF8String -fileSystemRepresentation",
      method([], cString, (guest, self) => cStringOf(guest, self, Encoding.utf8)),
    ),
    "-cString": method([], cString, (guest, self) => cStringOf(guest, self, Encoding.macRoman)),
    "-cStringUsingEncoding:": method([sizeT], cString, cStringOf),
    "-getCString:maxLength:encoding:": stringMethod([ptr, sizeT, sizeT], bool, copyCString),
    "-getFileSystemRepresentation:maxLength:": stringMethod([ptr, sizeT], bool, copyCString),
    "-dataUsingEncoding:": stringMethod([sizeT], id, toData),
    "-dataUsingEncoding:allowLossyConversion:": stringMethod([sizeT, bool], id, toData),
    "-canBeConvertedToEncoding:": stringMethod(
      [sizeT],
      bool,
      (_guest, text, encoding) => codecFor(encoding).encode(text) !== undefined,
    ),
    "-lengthOfBytesUsingEncoding:": stringMethod(
      [sizeT],
      sizeT,
      (_guest, text, encoding) => codecFor(encoding).encode(text)?.length ?? 0,
    ),
    "-maximumLengthOfBytesUsingEncoding:": stringMethod(
      [sizeT],
      sizeT,
      (_guest, text, encoding) => text.length * codecFor(encoding).widest,
    ),
    "-getBytes:maxLength:usedLength:encoding:options:range:remainingRange:": stringMethod(
      [ptr, sizeT, ptr, sizeT, sizeT, nsRange, ptr],
      bool,
      (guest, text, buffer, size, used, encoding, options, range, remaining) => {
        requireOptions(options, 1, "-[NSString getBytes:…]");
        const { bytes, units } = encodePrefix(
          substring(text, range),
          codecFor(encoding),
          buffer ? size : Infinity,
          options ? "?" : undefined,
        );
        if (buffer) writeBytes(guest, buffer, bytes);
        storeOut(guest, sizeT, used, bytes.length);
        storeOut(guest, nsRange, remaining, {
          location: range.location + units,
          length: range.length - units,
        });
        return units > 0;
      },
    ),
    "+defaultCStringEncoding": constant(sizeT, Encoding.macRoman),
    "-intValue": stringMethod([], int, (_guest, text) => Number(leadingInteger(text, 32))),
    ...aliases(
      "-integerValue -longLongValue",
      stringMethod([], int64, (_guest, text) => leadingInteger(text, 64)),
    ),
    "-doubleValue": stringMethod([], double, (_guest, text) => leadingReal(text)),
    "-floatValue": stringMethod([], float, (_guest, text) => leadingReal(text)),
    "-boolValue": stringMethod([], bool, (_guest, text) => /^\s*[+-]?0*[YyTt1-9]/.test(text)),
  };
}

export const REAL_PREFIX: RegExp = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/i;

/** Saturates at the limits of a signed integer with this many bits. */
export function leadingInteger(text: string, bits: number): bigint {
  const value = BigInt(/^[+-]?\d+/.exec(text.trimStart())?.[0] ?? 0);
  const limit = 1n << BigInt(bits - 1);
  return value >= limit ? limit - 1n : value < -limit ? -limit : value;
}

export function leadingReal(text: string): number {
  return Number(REAL_PREFIX.exec(text.trimStart())?.[0] ?? 0);
}

export function capitalizeWords(text: string): string {
  return text.toLowerCase().replace(/(?<![\p{L}\p{M}'’])\p{L}/gu, (letter) => letter.toUpperCase());
}

export function padText(text: string, length: number, padding: string, start: number): string {
  if (length > text.length && start >= padding.length) fail(OUT_OF_RANGE, "out of range padIndex");
  return text.slice(0, length).padEnd(length, padding.slice(start) + padding.slice(0, start));
}

function derivations(): Methods {
  const cases: [string, (text: string) => string][] = [
    ["uppercase", (text) => text.toUpperCase()],
    ["lowercase", (text) => text.toLowerCase()],
    ["capitalized", capitalizeWords],
  ];
  return {
    ...tableOf(cases, ([name, convert]) => ({
      ...aliases(`-${name}String -localized${capitalize(name)}String`, derivedString(convert)),
      [`-${name}StringWithLocale:`]: stringMethod([id], nsString, (_guest, text) => convert(text)),
    })),
    "-precomposedStringWithCanonicalMapping": derivedString((text) => text.normalize("NFC")),
    "-decomposedStringWithCanonicalMapping": derivedString((text) => text.normalize("NFD")),
    "-precomposedStringWithCompatibilityMapping": derivedString((text) => text.normalize("NFKC")),
    "-decomposedStringWithCompatibilityMapping": derivedString((text) => text.normalize("NFKD")),
    "-stringByFoldingWithOptions:locale:": stringMethod([sizeT, id], nsString, (_guest, text, options) =>
      fold(text, options).normalize("NFC"),
    ),
    "-substringWithRange:": stringMethod([nsRange], nsString, (_guest, text, range) =>
      substring(text, range),
    ),
    "-substringFromIndex:": stringMethod([sizeT], nsString, (_guest, text, index) =>
      text.slice(checkOffset(index, text.length)),
    ),
    "-substringToIndex:": stringMethod([sizeT], nsString, (_guest, text, index) =>
      text.slice(0, checkOffset(index, text.length)),
    ),
    "-stringByAppendingString:": stringMethod([id], nsString, function* (guest, text, other) {
      return text + (yield* textOf(guest, required(other)));
    }),
    "-stringByAppendingFormat:": stringMethod(
      [nsString, varargs],
      nsString,
      function* (guest, text, format, args) {
        return text + (yield* formatText(guest, format, args));
      },
    ),
    "-stringByPaddingToLength:withString:startingAtIndex:": stringMethod(
      [sizeT, nsString, sizeT],
      nsString,
      (_guest, ...args) => padText(...args),
    ),
    "-stringByReplacingCharactersInRange:withString:": stringMethod(
      [nsRange, nsString],
      nsString,
      (_guest, text, range, replacement) => {
        checkRange(range, text.length, "string");
        return applyEdits(text, [[range, replacement]]);
      },
    ),
    "+localizedStringWithFormat:": method([id, varargs], id, function* (guest, cls, format, args) {
      return autorelease(
        guest,
        yield* fromLocalizedFormat(
          guest,
          yield* send(guest, cls, "alloc"),
          format,
          currentLocale(guest),
          args,
        ),
      );
    }),
  };
}

function checkOffset(index: number, length: number, last = length): number {
  return index <= last
    ? index
    : fail(OUT_OF_RANGE, `Index ${formatIndex(index)} out of bounds; string length ${length}`);
}

function abstractString(): Methods {
  return {
    ...clusterAllocation({
      NSString: (guest) => newString(guest, ""),
      NSMutableString: (guest) => newString(guest, "", true),
    }),
    ...abstractMethods({ "-length": [[], sizeT], "-characterAtIndex:": [[sizeT], uint16] }),
    ...initializers(),
    ...conversions(),
    ...derivations(),
    ...equalityBy("NSString", textOf, "-isEqualToString:"),
    "-getCharacters:range:": method([ptr, nsRange], none, function* (guest, self, buffer, range) {
      const text = storedText(guest, self);
      if (text !== undefined)
        return writeBytes(guest, buffer, Buffer.from(substring(text, range), "utf16le"));
      for (let index = 0; index < range.length; index++)
        guest.memory.setU16(
          buffer + index * 2,
          yield* sendFor(guest, uint16, self, "characterAtIndex:", range.location + index),
        );
    }),
    "-getCharacters:": stringMethod([ptr], none, (guest, text, buffer) =>
      writeBytes(guest, buffer, Buffer.from(text, "utf16le")),
    ),
    "-description": method([], id, (_guest, self) => self),
    "-copyWithZone:": method([ptr], id, function* (guest, self) {
      const isImmutable =
        constantCharacters(guest, self) || peek(guest, stringState, self)?.mutable === false;
      return isImmutable ? retain(guest, self) : newString(guest, yield* textOf(guest, self));
    }),
    "-mutableCopyWithZone:": stringMethod([ptr], id, (guest, text) => newString(guest, text, true)),
  };
}

export function* replaceCharacters(
  guest: Guest,
  self: Address,
  range: Range | undefined,
  replacement: string,
): GuestTask {
  const state = constantCharacters(guest, self)
    ? { text: "", mutable: false }
    : peek(guest, stringState, self);
  if (state === undefined) {
    const place = range ?? { location: yield* sendFor(guest, sizeT, self, "length"), length: 0 };
    return yield* objcRuntime(guest).send(
      self,
      "replaceCharactersInRange:withString:",
      [nsRange, id],
      none,
      place,
      makeString(guest, replacement),
    );
  }
  if (!state.mutable)
    throw new Failure(
      INVALID_ARGUMENT,
      (caller) => `Attempt to mutate immutable object with ${caller.replace(/.* |\]/g, "")}`,
    );
  if (range !== undefined && endOf(range) > state.text.length)
    fail(OUT_OF_RANGE, "Range or index out of bounds");
  state.text =
    range === undefined ? state.text + replacement : applyEdits(state.text, [[range, replacement]]);
}

export function* rewrite(guest: Guest, self: Address, change: (text: string) => string): GuestTask {
  const text = yield* textOf(guest, self);
  yield* replaceCharacters(guest, self, wholeRange(text), change(text));
}

function mutations(): Methods {
  function* put(guest: Guest, self: Address, range: Range | undefined, string: Address): GuestTask {
    yield* replaceCharacters(guest, self, range, yield* textOf(guest, required(string)));
  }
  return withFactories("string", ["WithCapacity:"], {
    ...abstractMethods({ "-replaceCharactersInRange:withString:": [[nsRange, id], none] }),
    "-initWithCapacity:": method([sizeT], id, (_guest, self) => self),
    "-appendString:": method([id], none, (guest, self, string) => put(guest, self, undefined, string)),
    "-appendFormat:": textMethod([nsString, varargs], none, function* (guest, self, format, args) {
      yield* replaceCharacters(guest, self, undefined, yield* formatText(guest, format, args));
    }),
    "-insertString:atIndex:": method([id, sizeT], none, (guest, self, string, location) =>
      put(guest, self, { location, length: 0 }, string),
    ),
    "-deleteCharactersInRange:": method([nsRange], none, (guest, self, range) =>
      replaceCharacters(guest, self, range, ""),
    ),
    "-setString:": textMethod([nsString], none, (guest, self, text) => rewrite(guest, self, () => text)),
    "-replaceOccurrencesOfString:withString:options:range:": textMethod(
      [nsString, nsString, sizeT, nsRange],
      sizeT,
      function* (guest, self, ...search) {
        const { text, count } = replaceAll(yield* textOf(guest, self), ...search);
        yield* rewrite(guest, self, () => text);
        return count;
      },
    ),
  });
}

function concreteString(): Methods {
  const lengthOf = (guest: Guest, self: Address): number =>
    (constantCharacters(guest, self) ?? stringState(guest, self).text).length;
  return {
    "-length": method([], sizeT, lengthOf),
    "-characterAtIndex:": method([sizeT], uint16, (guest, self, index) => {
      if (index >= lengthOf(guest, self)) fail(OUT_OF_RANGE, "Range or index out of bounds");
      const literal = constantCharacters(guest, self);
      if (literal === undefined) return stringState(guest, self).text.charCodeAt(index);
      return literal.isWide
        ? guest.memory.u16(literal.characters + index * 2)
        : guest.memory.u8(literal.characters + index);
    }),
    "-replaceCharactersInRange:withString:": textMethod([nsRange, nsString], none, replaceCharacters),
  };
}

export const stringPart: Part = {
  classes: [
    { name: "NSString", superclass: "NSObject", protocols: CLUSTER_PROTOCOLS, methods: abstractString },
    { name: "NSMutableString", superclass: "NSString", methods: mutations },
    { name: "__NSCFString", superclass: "NSMutableString", methods: concreteString },
    { name: "__NSCFConstantString", superclass: "__NSCFString", methods: staticObjectMethods },
  ],
  exports: {
    __CFConstantStringClassReference: hostSymbol((guest) => classNamed(guest, "__NSCFConstantString")),
  },
};
