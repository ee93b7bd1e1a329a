import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  ptr,
  sizeT,
  unmodelled,
  varargs,
} from "@premain/phase/guest";
import { localeIdentifier, requireEnglish } from "../dates/locale.ts";
import { cString, viewBytes } from "../support/buffers.ts";
import { required } from "../support/failure.ts";
import { abstractInitializer, discard, peek, withFactories } from "../support/objects.ts";
import { bytesOf } from "../values/data-storage.ts";
import { codecFor, Encoding } from "./encodings.ts";
import { formatText } from "./format.ts";
import { stringState, textOf } from "./string-storage.ts";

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

export function* fromLocalizedFormat(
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

export function stringInitializers(): Methods {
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
