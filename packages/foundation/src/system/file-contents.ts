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
} from "@premain/phase/guest";
import { reportError } from "../runtime/error.ts";
import { codecFor, Encoding, externalBytes } from "../strings/encodings.ts";
import { initializeString } from "../strings/string-initializers.ts";
import { stringMethod } from "../strings/text-methods.ts";
import { storeOut } from "../support/buffers.ts";
import { forwardsTo, send } from "../support/messages.ts";
import { classNamed, discard, isKind, withFactories } from "../support/objects.ts";
import { aliases, type Part, tableOf } from "../support/part.ts";
import { dataMethod, initializeData } from "../values/data.ts";
import { Mutability, makeObject, toPlist } from "../values/plain.ts";
import { decodePlist, encodePlist, pathOf, readLocation, writeLocation } from "./file-access.ts";

/** Reading and writing whole files, for strings, data, arrays and dictionaries. */

const INAPPLICABLE_ENCODING = { reading: 261, writing: 517 } as const;
const WITHOUT_OVERWRITING = 2;

/** Each method for a path and for a URL. In a name, `*` stands for `File` or `URL`. */
function forFilesAndUrls(prefix: string, methods: Methods): Methods {
  const all = tableOf(Object.entries(methods), ([name, body]) =>
    aliases(`${name.replace("*", "File")} ${name.replace("*", "URL")}`, body),
  );
  return withFactories(
    prefix,
    Object.keys(all).flatMap((name) => (name.startsWith("-init") ? [name.slice(5)] : [])),
    all,
  );
}

function stringMethods(): Methods {
  function* read(
    guest: Guest,
    self: Address,
    location: Address,
    choose: (bytes: Uint8Array) => number,
    out: Address,
  ): GuestTask<Address> {
    const bytes = yield* readLocation(guest, location, out);
    const text = bytes && codecFor(choose(bytes)).decode(bytes);
    if (bytes && text === undefined)
      yield* reportError(guest, out, INAPPLICABLE_ENCODING.reading, {
        NSFilePath: yield* pathOf(guest, location),
      });
    return yield* initializeString(guest, self, text);
  }
  return forFilesAndUrls("string", {
    "-initWithContentsOf*:encoding:error:": method(
      [id, sizeT, ptr],
      id,
      (guest, self, location, encoding, out) => read(guest, self, location, () => encoding, out),
    ),
    "-initWithContentsOf*:usedEncoding:error:": method(
      [id, ptr, ptr],
      id,
      (guest, self, location, used, out) =>
        read(
          guest,
          self,
          location,
          (bytes) => {
            const encoding = bytes[0] >= 0xfe ? Encoding.utf16 : Encoding.utf8;
            storeOut(guest, sizeT, used, encoding);
            return encoding;
          },
          out,
        ),
    ),
    "-initWithContentsOf*:": forwardsTo("initWithContentsOfFile:usedEncoding:error:", [id], id, 0, 0),
    "-writeTo*:atomically:": forwardsTo(
      "writeToFile:atomically:encoding:error:",
      [id, bool],
      bool,
      Encoding.utf8,
      0,
    ),
    "-writeTo*:atomically:encoding:error:": stringMethod(
      [id, bool, sizeT, ptr],
      bool,
      function* (guest, text, location, _atomically, encoding, out) {
        const bytes = externalBytes(text, encoding);
        if (!bytes)
          yield* reportError(guest, out, INAPPLICABLE_ENCODING.writing, {
            NSFilePath: yield* pathOf(guest, location),
          });
        return yield* writeLocation(guest, location, bytes, out);
      },
    ),
  });
}

function dataMethods(): Methods {
  function* read(guest: Guest, self: Address, location: Address, _options = 0, out = 0): GuestTask<Address> {
    return yield* initializeData(guest, self, yield* readLocation(guest, location, out));
  }
  return forFilesAndUrls("data", {
    "-initWithContentsOf*:": method([id], id, read),
    "-initWithContentsOf*:options:error:": method([id, sizeT, ptr], id, read),
    "-writeTo*:atomically:": dataMethod([id, bool], bool, (guest, bytes, location) =>
      writeLocation(guest, location, bytes),
    ),
    "-writeTo*:options:error:": dataMethod([id, sizeT, ptr], bool, (guest, bytes, location, options, out) =>
      writeLocation(guest, location, bytes, out, (options & WITHOUT_OVERWRITING) !== 0),
    ),
  });
}

function collectionMethods(kind: "Array" | "Dictionary"): Methods {
  function* read(guest: Guest, self: Address, location: Address, out = 0): GuestTask<Address> {
    const bytes = yield* readLocation(guest, location, out);
    const mutability =
      (yield* send(guest, classNamed(guest, `NSMutable${kind}`), "alloc")) === self
        ? Mutability.containers
        : 0;
    const object = makeObject(guest, yield* decodePlist(guest, bytes), mutability);
    if (isKind(guest, object, `NS${kind}`)) return yield* send(guest, self, `initWith${kind}:`, object);
    if (bytes) yield* reportError(guest, out, 259, { NSFilePath: yield* pathOf(guest, location) });
    return yield* discard(guest, self);
  }
  function* write(guest: Guest, self: Address, location: Address, out = 0): GuestTask<boolean> {
    return yield* writeLocation(
      guest,
      location,
      yield* encodePlist(guest, yield* toPlist(guest, self), "xml"),
      out,
    );
  }
  return forFilesAndUrls(kind.toLowerCase(), {
    "-initWithContentsOf*:": method([id], id, read),
    "-initWithContentsOfURL:error:": method([id, ptr], id, read),
    "-writeTo*:atomically:": method([id, bool], bool, (guest, self, location) =>
      write(guest, self, location),
    ),
    "-writeToURL:error:": method([id, ptr], bool, write),
  });
}

const category = "FileContents";

export const fileContentsPart: Part = {
  classes: [
    { name: "NSString", category, methods: stringMethods },
    { name: "NSData", category, methods: dataMethods },
    ...(["Array", "Dictionary"] as const).map((kind) => ({
      name: `NS${kind}`,
      category,
      methods: () => collectionMethods(kind),
    })),
  ],
};
