import {
  type Address,
  abort,
  double,
  type Guest,
  type GuestMemory,
  guestState,
  type OwnConversion,
  Protection,
  unmodelled,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { codecOf } from "../locale/codec.ts";
import { currentLocale, isAmerican, type Locale } from "../locale/locale.ts";
import { type ByteString, checkTextSize, readText } from "../text.ts";
import { integerBits, LENGTH_PATTERN, storeInteger } from "./integers.ts";
import { type Conversion, formatFloat, formatInteger, pad } from "./numbers.ts";

const AMOUNT = String.raw`\d+|\*(?:\d+\$)?`;
const SPECIFICATION = new RegExp(
  String.raw`%(?:(\d+)\$)?([-+ #0']*)(${AMOUNT})?(?:(\.)(${AMOUNT})?)?(${LENGTH_PATTERN})?(.?)`,
  "gs",
);

/** A conversion, and the address of its argument. */
export type Field = Conversion & { readonly argument: Address };

/** A number that is written in the format, or the slot of the argument that holds it. */
type Amount = number | { readonly slot: number };

interface Specification extends Pick<Conversion, "flags" | "length" | "letter"> {
  readonly width: Amount;
  readonly precision: Amount;
  readonly slot: number;
}

function specificationsOf(format: string, takesArgument: string): (string | Specification)[] {
  const pieces: (string | Specification)[] = [];
  let nextSlot = 0;
  // Every argument has an 8-byte slot, so a position needs no knowledge of the types before it.
  const slotAt = (position: string | undefined): number => {
    if (position) nextSlot = Number.parseInt(position, 10) - 1;
    return nextSlot++;
  };
  const amount = (text = "0"): Amount => (text[0] === "*" ? { slot: slotAt(text.slice(1)) } : Number(text));
  let end = 0;
  for (const match of format.matchAll(SPECIFICATION)) {
    const [whole, position, flags, widthText, point, precisionText, length = "", letter] = match;
    if (match.index > end) pieces.push(format.slice(end, match.index));
    end = match.index + whole.length;
    if (letter === "") break;
    if (letter === "v") unmodelled("printf with a vector conversion (%v)");
    const width = amount(widthText);
    const precision = point ? amount(precisionText) : -1;
    const hasArgument = "diouxXDOUpeEfFgGaAcCsSn".includes(letter) || takesArgument.includes(letter);
    pieces.push({ flags, width, precision, length, letter, slot: hasArgument ? slotAt(position) : 0 });
  }
  if (end < format.length) pieces.push(format.slice(end));
  return pieces;
}

/** Programs print with a few short formats, over and over. */
const CACHE_SIZE = 1024;
const knownFormats = guestState(() => new Map<string, (string | Specification)[]>());

/** Splits a format into its literal text and its fields. `takesArgument` adds letters to those of C. */
export function parseFormat(
  guest: Guest,
  locale: Locale,
  format: string,
  args: Address,
  takesArgument = "",
): (string | Field)[] {
  const known = knownFormats(guest);
  const key = takesArgument === "" ? format : `${takesArgument}\0${format}`;
  let pieces = known.get(key);
  if (pieces === undefined) {
    pieces = specificationsOf(format, takesArgument);
    if (known.size === CACHE_SIZE) known.clear();
    if (format.length < CACHE_SIZE) known.set(key, pieces);
  }
  const read = (amount: Amount): number =>
    typeof amount === "number" ? amount : guest.memory.i32(args + 8 * amount.slot);
  let reserved = 0;
  return pieces.map((piece) => {
    if (typeof piece === "string") return piece;
    const { flags, length, letter } = piece;
    const width = read(piece.width);
    const precision = read(piece.precision);
    reserved += Math.abs(width) + (precision < 0 || "sS@".includes(letter) ? 0 : precision);
    checkTextSize(reserved);
    return {
      flags: width < 0 ? `${flags}-` : flags,
      width: Math.abs(width),
      precision: precision < 0 ? undefined : precision,
      length,
      letter,
      separator: flags !== "" && flags.includes("'") && isAmerican(locale, "NUMERIC") ? "," : "",
      argument: args + 8 * piece.slot,
    };
  });
}

/** Whether a `%c` or `%s` takes `wchar_t`. */
export function isWide({ letter, length }: Conversion): boolean {
  return letter === "C" || letter === "S" || length === "l";
}

/** Prints any field but `%n` and those of wide characters. */
export function formatField(memory: GuestMemory, field: Field): ByteString {
  const { letter, argument, precision } = field;
  if ("diouxXDOUp".includes(letter)) {
    const signed = "diD".includes(letter);
    const bits = integerBits(field.length, letter);
    if (bits === 64) {
      const value = memory.u64(argument);
      return formatInteger(field, signed ? BigInt.asIntN(64, value) : value, signed);
    }
    const shifted = memory.i32(argument) << (32 - bits);
    return formatInteger(field, signed ? shifted >> (32 - bits) : shifted >>> (32 - bits), signed);
  }
  if ("eEfFgGaA".includes(letter)) return formatFloat(field, memory.load(double, argument));
  if (letter === "c") return pad(field, "", String.fromCharCode(memory.u8(argument)));
  // BSD prints any letter that it does not know, as it does the second `%` of `%%`.
  if (letter !== "s") return pad(field, "", letter);
  const text = memory.pointer(argument);
  return pad(field, "", text === 0 ? "(null)".slice(0, precision) : readText(memory, text, precision));
}

/** `%n`. Darwin refuses it in a format that the program could have changed. */
export function storeCount(memory: GuestMemory, field: Field, format: Address, count: number): void {
  if ((memory.protectionAt(format) ?? 0) & Protection.write)
    abort("%n used in a non-immutable format string");
  storeInteger(memory, memory.pointer(field.argument), integerBits(field.length, "n"), BigInt(count));
}

function formatWide(memory: GuestMemory, locale: Locale, field: Field): ByteString | undefined {
  const { encode } = codecOf(locale);
  const { argument, letter, precision = Infinity } = field;
  if (letter === "c" || letter === "C") {
    const character = encode(memory.i32(argument));
    return character && pad(field, "", character);
  }
  if (memory.pointer(argument) === 0) return formatField(memory, { ...field, letter: "s" });
  let text = "";
  for (let next = memory.pointer(argument); text.length < precision && memory.i32(next) !== 0; next += 4) {
    const character = encode(memory.i32(next));
    if (character === undefined) return undefined;
    if (text.length + character.length > precision) break;
    text += character;
    checkTextSize(text.length);
  }
  return pad(field, "", text);
}

/** What `vprintf` would print, or `undefined` with `errno` set. `text` replaces what is stored at `format`. */
export function formatBytes(
  guest: Guest,
  locale: Locale,
  format: Address,
  args: Address,
  text: ByteString = readText(guest.memory, format),
): ByteString | undefined {
  const { memory } = guest;
  let output = "";
  for (const piece of parseFormat(guest, locale, text, args)) {
    if (typeof piece === "string") output += piece;
    else if (piece.letter === "n") storeCount(memory, piece, format, output.length);
    else if (!"cCsS".includes(piece.letter) || !isWide(piece)) output += formatField(memory, piece);
    else {
      const wide = formatWide(memory, locale, piece);
      if (wide === undefined) return void fail(guest, "EILSEQ");
      output += wide;
    }
    checkTextSize(output.length);
  }
  return output;
}

/** The `format` of the `cLibrary` service. */
export function formatPieces(
  guest: Guest,
  format: string,
  args: Address,
  own: string,
): (string | OwnConversion)[] {
  const { memory } = guest;
  return parseFormat(guest, currentLocale(guest), format, args, own).map((piece) => {
    if (typeof piece === "string") return piece;
    const letter = "cs".includes(piece.letter) && isWide(piece) ? piece.letter.toUpperCase() : piece.letter;
    if (own.includes(letter))
      return {
        conversion: letter,
        value: "cC".includes(letter) ? memory.i32(piece.argument) : memory.pointer(piece.argument),
        precision: piece.precision,
        pad: (text) => pad(piece, "", text),
      };
    return "nCS".includes(letter) ? unmodelled(`%${letter} in this format`) : formatField(memory, piece);
  });
}
