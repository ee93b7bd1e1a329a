import {
  type Address,
  double,
  float,
  type Guest,
  type GuestTask,
  immediately,
  int,
  uint8,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { codecOf, codePoints, fromCodePoints, INCOMPLETE, INVALID } from "../locale/codec.ts";
import { readWide } from "../string/wide.ts";
import { checkTextSize, readText } from "../text.ts";
import type { FormatCall } from "./family.ts";
import { integerBits, LENGTH_PATTERN, storeInteger } from "./integers.ts";
import { continuesNumber, DOUBLE, isSpace, parseInteger, parseReal, SINGLE } from "./parse-number.ts";

/** What `scanf` needs of a stream. For `wscanf`, each "byte" is a wide character. */
export interface Source {
  readonly isWide?: boolean;
  readonly unread: number;
  fill(): GuestTask<boolean>;
  takeByte(): number;
  pushBack(byte: number): unknown;
}

/** Reads no further than it must, so that scanning through a long text is linear. */
export function textSource({ memory }: Guest, text: Address, isWide = false): Source {
  let index = 0;
  const at = (position: number): number =>
    isWide ? memory.i32(text + 4 * position) : memory.u8(text + position);
  return {
    isWide,
    get unread() {
      return Number(at(index) !== 0);
    },
    fill: () => immediately(() => false),
    takeByte: () => at(index++),
    pushBack: () => index--,
  };
}

const DIRECTIVE = new RegExp(
  String.raw`%(?:(\d+)\$)?(\*)?(\d*)(${LENGTH_PATTERN})?(?:\[(\^)?(.[^\]]*)\]|(.))|(.)`,
  "gsu",
);
const BASES: Partial<Record<string, number>> = {
  d: 10,
  D: 10,
  u: 10,
  U: 10,
  i: 0,
  o: 8,
  O: 8,
  x: 16,
  X: 16,
  p: 16,
};

/** The members of a `%[…]`. A range counts only if it rises. */
function setMembers(list: string): (byte: number) => boolean {
  const ranges = [...list.matchAll(/.-.|./gsu)].flatMap(([item]) => {
    const codes = codePoints(item);
    return codes[0] <= codes[2] ? [[codes[0], codes[2]]] : codes.map((code) => [code, code]);
  });
  return (byte) => ranges.some(([low, high]) => byte >= low && byte <= high);
}

class Scanner {
  consumed = 0;
  readonly #guest: Guest;
  readonly #call: FormatCall;
  readonly #source: Source;

  constructor(guest: Guest, call: FormatCall, source: Source) {
    this.#guest = guest;
    this.#call = call;
    this.#source = source;
  }

  *hasInput(): GuestTask<boolean> {
    return this.#source.unread > 0 || (yield* this.#source.fill());
  }

  /** Takes bytes while `accept` does, and gives their number. */
  *takeWhile(limit: number, accept: (byte: number) => boolean): GuestTask<number> {
    const source = this.#source;
    let count = 0;
    for (; count < limit && (source.unread > 0 || (yield* source.fill())); count++) {
      const byte = source.takeByte();
      if (!accept(byte)) {
        source.pushBack(byte);
        break;
      }
    }
    this.consumed += count;
    return count;
  }

  *number(width: number, length: string, letter: string, target: Address): GuestTask<boolean> {
    const { memory } = this.#guest;
    let token = "";
    yield* this.takeWhile(width, (byte) => {
      if (!continuesNumber(token === "" ? undefined : token.charCodeAt(token.length - 1), byte)) return false;
      token += String.fromCharCode(byte);
      checkTextSize(token.length);
      return true;
    });
    const base = BASES[letter];
    const parsed =
      base === undefined
        ? parseReal(token, length ? DOUBLE : SINGLE)
        : parseInteger(token, base, "dDi".includes(letter));
    for (let index = token.length - 1; index >= parsed.length; index--)
      this.#source.pushBack(token.charCodeAt(index));
    this.consumed -= token.length - parsed.length;
    if (parsed.length === 0 || target === 0) return parsed.length > 0;
    if (typeof parsed.value === "bigint")
      storeInteger(memory, target, integerBits(length, letter), parsed.value);
    else memory.store(length ? double : float, target, parsed.value);
    return true;
  }

  /** `%c`, `%s` and `%[`. With `wide`, the width counts characters and not bytes. */
  *text(
    width: number,
    wide: boolean,
    accept: ((byte: number) => boolean) | undefined,
    target: Address,
  ): GuestTask<boolean> {
    const { memory } = this.#guest;
    const codec = codecOf(this.#call.locale);
    let stored = 0;
    const store = (value: number): void => {
      if (target !== 0) memory.store(wide ? int : uint8, target + (wide ? 4 : 1) * stored++, value);
    };
    const decodes = wide && !this.#source.isWide;
    const encodes = !wide && this.#source.isWide;
    let count = 0;
    let pending: number[] = [];
    let isInvalid = false;
    yield* this.takeWhile(decodes ? Infinity : width, (byte) => {
      if (count === width || accept?.(byte) === false) return false;
      const value = decodes ? codec.decode([...pending, byte]) : byte;
      pending = value === INCOMPLETE ? [...pending, byte] : [];
      if (value === INCOMPLETE) return true;
      const bytes = encodes ? codec.encode(value) : "";
      isInvalid = value === INVALID || bytes === undefined;
      if (encodes) codePoints(bytes ?? "").forEach(store);
      else store(value);
      count++;
      return !isInvalid;
    });
    if (isInvalid) fail(this.#guest, "EILSEQ");
    else if (accept && count > 0) store(0);
    return count > 0 && !isInvalid;
  }
}

/** `vfscanf`. Gives the number of values stored, or -1 if the input ended before any conversion. */
export function* scan(guest: Guest, call: FormatCall, source: Source): GuestTask<number> {
  const { memory } = guest;
  const scanner = new Scanner(guest, call, source);
  let nextSlot = 0;
  let stored = 0;
  let hasConverted = false;
  const format = source.isWide
    ? fromCodePoints(readWide(memory, call.format))
    : readText(memory, call.format);
  if (format === undefined) return fail(guest, "EILSEQ");
  for (const match of format.matchAll(DIRECTIVE)) {
    const [, position, discards, widthText, length = "", negated, list, letter = "[", literal] = match;
    const expected = letter === "%" ? "%" : literal;
    const skipsSpace = literal === undefined ? !"[cCn".includes(letter) : isSpace(literal.charCodeAt(0));
    if (skipsSpace) yield* scanner.takeWhile(Infinity, isSpace);
    if (skipsSpace && literal !== undefined) continue;

    if (position) nextSlot = Number(position) - 1;
    const target = discards || expected ? 0 : memory.pointer(call.args + 8 * nextSlot++);
    if (letter === "n") {
      if (!discards) storeInteger(memory, target, integerBits(length, letter), BigInt(scanner.consumed));
      continue;
    }
    if (!(yield* scanner.hasInput())) return hasConverted ? stored : -1;
    if (expected) {
      if (yield* scanner.takeWhile(1, (byte) => byte === expected.codePointAt(0))) continue;
      break;
    }
    // A null target faults, as it does on a device.
    if (target === 0 && !discards) memory.setU8(target, 0);

    const width = Number(widthText) || ("cC".includes(letter) ? 1 : Infinity);
    const wide = length === "l" || "CS".includes(letter);
    let conversion: GuestTask<boolean>;
    if (list !== undefined) {
      const isMember = setMembers(list);
      conversion = scanner.text(width, wide, (byte) => isMember(byte) !== Boolean(negated), target);
    } else if ("cC".includes(letter)) conversion = scanner.text(width, wide, undefined, target);
    else if ("sS".includes(letter)) conversion = scanner.text(width, wide, (byte) => !isSpace(byte), target);
    else if (letter in BASES || "aAeEfFgG".includes(letter))
      conversion = scanner.number(width, length, letter, target);
    else break;
    if (!(yield* conversion)) break;
    hasConverted = true;
    if (!discards) stored++;
  }
  return stored;
}
