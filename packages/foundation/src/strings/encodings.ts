import { isUtf8 } from "node:buffer";
import { unmodelled } from "@premain/phase/guest";
import { asBuffer } from "../support/buffers.ts";

/** `NSStringEncoding`. */
export const Encoding = {
  ascii: 1,
  utf8: 4,
  latin1: 5,
  utf16: 10,
  windows1252: 12,
  macRoman: 30,
  utf32: 0x8c000100,
  utf16BigEndian: 0x90000100,
  utf16LittleEndian: 0x94000100,
  utf32BigEndian: 0x98000100,
  utf32LittleEndian: 0x9c000100,
} as const;

export interface Codec {
  /** The `CFStringEncoding`. */
  readonly core: number;
  readonly ianaName: string;
  /** The most bytes that one UTF-16 unit can take. */
  readonly widest: number;
  /** Each gives `undefined` for what the encoding cannot hold. */
  decode(bytes: Uint8Array): string | undefined;
  encode(text: string): Uint8Array | undefined;
  /** What an external representation starts with. */
  readonly mark?: Uint8Array;
}

const LONE_SURROGATE = /\p{Surrogate}/u;

function singleByte(core: number, ianaName: string, limit: number, label?: string): Codec {
  // Streaming avoids a shortcut in some versions of Node that reads windows-1252 as Latin-1.
  const decode = (bytes: Uint8Array): string =>
    label ? new TextDecoder(label).decode(bytes, { stream: true }) : asBuffer(bytes).toString("latin1");
  return {
    core,
    ianaName,
    widest: 1,
    decode,
    encode(text) {
      const characters = decode(Uint8Array.from({ length: limit }, (_, byte) => byte));
      const bytes = text.split("").map((character) => characters.indexOf(character));
      return bytes.includes(-1) ? undefined : Uint8Array.from(bytes);
    },
  };
}

function wide(core: number, ianaName: string, size: 2 | 4, order: "big" | "little" | "marked"): Codec {
  const swap = (bytes: Buffer): Buffer => (size === 2 ? bytes.swap16() : bytes.swap32());
  const mark = Uint8Array.of(0xff, 0xfe, 0, 0).subarray(0, size);
  return {
    core,
    ianaName,
    widest: size,
    mark: order === "marked" ? mark : undefined,
    decode(bytes) {
      let units = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % size)));
      const startsWithMark = (): boolean => order === "marked" && units.subarray(0, size).equals(mark);
      if (order !== "little" && !startsWithMark()) swap(units);
      if (startsWithMark()) units = units.subarray(size);
      if (size === 2) return units.toString("utf16le");
      const points = Array.from({ length: units.length / 4 }, (_, index) => units.readUInt32LE(index * 4));
      return points.some((point) => point > 0x10ffff)
        ? undefined
        : points.map((point) => String.fromCodePoint(point)).join("");
    },
    encode(text) {
      const bytes =
        size === 2
          ? Buffer.from(text, "utf16le")
          : Buffer.from(Uint32Array.from([...text], (character) => character.codePointAt(0) ?? 0).buffer);
      return order === "big" ? swap(bytes) : bytes;
    },
  };
}

const utf8: Codec = {
  core: 0x08000100,
  ianaName: "utf-8",
  widest: 3,
  decode: (bytes) =>
    isUtf8(bytes)
      ? asBuffer(bytes)
          .toString()
          .replace(/^\ufeff/, "")
      : undefined,
  encode: (text) => (LONE_SURROGATE.test(text) ? undefined : Buffer.from(text)),
};

export const CODECS: ReadonlyMap<number, Codec> = new Map([
  [Encoding.utf8, utf8],
  [Encoding.ascii, singleByte(0x600, "us-ascii", 128)],
  [Encoding.latin1, singleByte(0x201, "iso-8859-1", 256)],
  [Encoding.windows1252, singleByte(0x500, "windows-1252", 256, "windows-1252")],
  [Encoding.macRoman, singleByte(0, "macintosh", 256, "macintosh")],
  [Encoding.utf16, wide(0x100, "utf-16", 2, "marked")],
  [Encoding.utf16BigEndian, wide(0x10000100, "utf-16be", 2, "big")],
  [Encoding.utf16LittleEndian, wide(0x14000100, "utf-16le", 2, "little")],
  [Encoding.utf32, wide(0x0c000100, "utf-32", 4, "marked")],
  [Encoding.utf32BigEndian, wide(0x18000100, "utf-32be", 4, "big")],
  [Encoding.utf32LittleEndian, wide(0x1c000100, "utf-32le", 4, "little")],
]);

export function codecFor(encoding: number): Codec {
  return CODECS.get(encoding) ?? unmodelled(`the string encoding ${encoding}`);
}

/** The `NSStringEncoding` for a `CFStringEncoding`. */
export function fromCoreEncoding(core: number): number {
  return (
    [...CODECS].find(([, codec]) => codec.core === core)?.[0] ??
    unmodelled(`the CFString encoding 0x${core.toString(16)}`)
  );
}

/** The bytes of `dataUsingEncoding:`. A lossy conversion drops accents, and writes `?` for the rest. */
export function externalBytes(text: string, encoding: number, lossy = false): Uint8Array | undefined {
  const { encode, mark } = codecFor(encoding);
  const substitute = (character: string): string =>
    [character, character.normalize("NFD")[0]].find((candidate) => encode(candidate)) ?? "?";
  const bytes = encode(text) ?? (lossy ? encode(Array.from(text, substitute).join("")) : undefined);
  return bytes && mark ? Buffer.concat([mark, bytes]) : bytes;
}

/** The longest run of whole characters that can be encoded in `room` bytes, and how many units it has. */
export function encodePrefix(
  text: string,
  codec: Codec,
  room: number,
  loss?: string,
): { bytes: Uint8Array; units: number } {
  const whole = codec.encode(text);
  if (whole && whole.length <= room) return { bytes: whole, units: text.length };
  const pieces: Uint8Array[] = [];
  let [size, units] = [0, 0];
  for (const character of text) {
    const piece = codec.encode(character) ?? (loss === undefined ? undefined : Buffer.from(loss, "latin1"));
    if (!piece || size + piece.length > room) break;
    pieces.push(piece);
    size += piece.length;
    units += character.length;
  }
  return { bytes: Buffer.concat(pieces), units };
}

export function isAscii(text: string): boolean {
  return /^\p{ASCII}*$/u.test(text);
}
