import type { Guest, GuestTask } from "@premain/phase/guest";
import {
  type Codec,
  INCOMPLETE,
  INVALID,
  isScalarValue,
  LATIN1,
  singleByteCodec,
  UTF8,
} from "../locale/codec.ts";
import { lazyModule } from "../symbols.ts";
import { toByteString } from "../text.ts";

/** UTF-16, UCS-2 and UTF-32: one or two units of `size` bytes. */
function unitCodec(size: 2 | 4, isBigEndian: boolean, hasSurrogates: boolean): Codec {
  const shift = (index: number): number => 256 ** (isBigEndian ? size - 1 - index : index);
  const unitAt = (bytes: readonly number[], start: number): number =>
    bytes.slice(start, start + size).reduce((unit, byte, index) => unit + byte * shift(index), 0);
  const bytesOf = (unit: number): string =>
    String.fromCharCode(
      ...Array.from({ length: size }, (_none, index) => Math.floor(unit / shift(index)) & 0xff),
    );
  return {
    longest: 4,
    decode(bytes) {
      if (bytes.length % size !== 0) return INCOMPLETE;
      const first = unitAt(bytes, 0);
      if (!hasSurrogates || first >> 10 !== 0x36) return isScalarValue(first) ? first : INVALID;
      if (bytes.length === size) return INCOMPLETE;
      const second = unitAt(bytes, size);
      return second >> 10 === 0x37 ? 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff) : INVALID;
    },
    encode(codePoint) {
      if (size === 4 || codePoint <= 0xffff) return bytesOf(codePoint);
      const pair = String.fromCodePoint(codePoint);
      return hasSurrogates ? bytesOf(pair.charCodeAt(0)) + bytesOf(pair.charCodeAt(1)) : undefined;
    },
  };
}

export interface Encoding {
  readonly codec: Codec;
  /** For a name that leaves the byte order open: the codec that a reversed byte order mark selects. */
  readonly reversed?: Codec;
  readonly writesMark?: boolean;
}

function unicodeEncoding(name: string): Encoding | undefined {
  const [, form, order] = /^(UTF16|UCS2|UTF32|UCS4)(BE|LE|INTERNAL)?$/.exec(name) ?? [];
  if (form === undefined) return undefined;
  const inOrder = (isBigEndian: boolean): Codec =>
    unitCodec(form === "UTF16" || form === "UCS2" ? 2 : 4, isBigEndian, form === "UTF16");
  if (order !== undefined) return { codec: inOrder(order === "BE") };
  return { codec: inOrder(true), reversed: inOrder(false), writesMark: form.startsWith("UTF") };
}

const iconvLite = lazyModule(() => import("iconv-lite"));

/** Names that iconv-lite knows, but which keep state between characters or are no character encoding. */
const UNSUPPORTED = /^(ISO2022|CSISO2022|UTF7|UNICODE11UTF7|BASE64|HEX|BINARY|CESU8|XUSERDEFINED)/;

/** Gives "unmodelled" for an encoding that Darwin has and premain lacks, and `undefined` for an unknown name. */
export function* findEncoding(guest: Guest, given: string): GuestTask<Encoding | "unmodelled" | undefined> {
  const name = given.toUpperCase().replace(/[-_.]/g, "").replace("WCHART", "UTF32LE");
  if (name === "UTF8") return { codec: UTF8 };
  if (/^(US)?ASCII$|^ANSIX341968$|^646$/.test(name)) return { codec: singleByteCodec(128) };
  if (/^(ISO88591|LATIN1|L1)$/.test(name)) return { codec: LATIN1 };
  if (name === "UTF8MAC" || UNSUPPORTED.test(name)) return "unmodelled";
  const unicode = unicodeEncoding(name);
  if (unicode !== undefined) return unicode;

  const library = yield* iconvLite(guest);
  if (!library.encodingExists(name)) return undefined;
  const codec: Codec = {
    longest: 4,
    decode(bytes) {
      try {
        return (
          library.getDecoder(name, { fatal: true }).write(Uint8Array.from(bytes)).codePointAt(0) ?? INCOMPLETE
        );
      } catch {
        return INVALID;
      }
    },
    encode(codePoint) {
      const character = String.fromCodePoint(codePoint);
      const bytes = library.encode(character, name);
      return library.decode(bytes, name) === character ? toByteString(bytes) : undefined;
    },
  };
  return { codec };
}
