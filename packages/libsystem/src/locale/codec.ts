import type { Address, GuestMemory } from "@premain/phase/guest";
import { type ByteString, encodeUtf8 } from "../text.ts";
import { isUtf8, type Locale } from "./locale.ts";

/** The bytes can begin no character. */
export const INVALID = -1;
/** The bytes begin a character, and more must follow. */
export const INCOMPLETE = -2;

/** An encoding, a character at a time, as C's conversion functions need it. */
export interface Codec {
  readonly longest: number;
  /** The code point that is exactly these bytes, {@link INVALID} or {@link INCOMPLETE}. */
  decode(bytes: readonly number[]): number;
  /** `undefined` for a character that the encoding lacks. */
  encode(codePoint: number): ByteString | undefined;
}

export function isScalarValue(codePoint: number): boolean {
  return codePoint >= 0 && codePoint <= 0x10ffff && (codePoint < 0xd800 || codePoint > 0xdfff);
}

export function codePoints(text: string): number[] {
  return Array.from(text, (character) => character.codePointAt(0) ?? 0);
}

/** Gives `undefined` if one of them is no character. */
export function fromCodePoints(characters: readonly number[]): string | undefined {
  if (!characters.every(isScalarValue)) return undefined;
  return characters.map((character) => String.fromCodePoint(character)).join("");
}

/** Each byte below `limit` stands for the code point of the same number. */
export function singleByteCodec(limit: number): Codec {
  return {
    longest: 1,
    decode: ([byte]) => (byte < limit ? byte : INVALID),
    encode: (codePoint) => (codePoint >= 0 && codePoint < limit ? String.fromCharCode(codePoint) : undefined),
  };
}

const SMALLEST_OF_LENGTH = [0, 0, 0x80, 0x800, 0x10000];

export const UTF8: Codec = {
  longest: 4,
  decode(bytes) {
    const length = Math.clz32(~(bytes[0] << 24));
    if (length === 0) return bytes[0];
    if (length === 1 || length > 4) return INVALID;
    let codePoint = bytes[0] & (0x7f >> length);
    for (let index = 1; index < bytes.length; index++) {
      if (bytes[index] >> 6 !== 2) return INVALID;
      codePoint = (codePoint << 6) | (bytes[index] & 0x3f);
    }
    if (bytes.length < length) return INCOMPLETE;
    return codePoint >= SMALLEST_OF_LENGTH[length] && isScalarValue(codePoint) ? codePoint : INVALID;
  },
  encode: (codePoint) => (isScalarValue(codePoint) ? encodeUtf8(String.fromCodePoint(codePoint)) : undefined),
};

export const LATIN1: Codec = singleByteCodec(256);

export function codecOf(locale: Locale): Codec {
  return isUtf8(locale) ? UTF8 : LATIN1;
}

/**
 * Decodes one character from at most `available` bytes of memory, adding each byte that it takes to `bytes`,
 * which may hold the start of the character already.
 */
export function decodeAt(
  codec: Codec,
  memory: GuestMemory,
  address: Address,
  available: number,
  bytes: number[],
): number {
  let result = INCOMPLETE;
  for (let index = 0; index < available && result === INCOMPLETE; index++) {
    bytes.push(memory.u8(address + index));
    result = codec.decode(bytes);
  }
  return result;
}
