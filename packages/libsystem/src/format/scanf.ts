import { type Address, double, float, type Guest, type GuestTask, immediately } from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { codecOf, INCOMPLETE, INVALID } from "../locale/codec.ts";
import { type ByteString, checkTextSize, readText } from "../text.ts";
import type { FormatCall } from "./family.ts";
import { integerBits, LENGTH_PATTERN, storeInteger } from "./integers.ts";
import { continuesNumber, DOUBLE, isSpace, parseInteger, parseReal, SINGLE } from "./parse-number.ts";

/** What `scanf` needs of a stream. */
export interface Source {
  readonly unread: number;
  fill(): GuestTask<boolean>;
  takeByte(): number;
  pushBack(byte: number): unknown;
}

/** Reads no further than it must, so that scanning through a long text is linear. */
export function textSource({ memory }: Guest, text: Address): Source {
  let next = text;
  return {
    get unread() {
      return Number(memory.u8(next) !== 0);
    },
    fill: () => immediately(() => false),
    takeByte: () => memory.u8(next++),
    pushBack: () => next--,
  };
}

const DIRECTIVE = new RegExp(
  String.raw`%(?:(\d+)\$)?(\*)?(\d*)(${LENGTH_PATTERN})?(?:\[(\^)?(.[^\]]*)\]|(.))|(.)`,
  "gs",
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
function setMembers(list: ByteString): (byte: number) => boolean {
  const members = new Uint8Array(256);
  for (const [item, low, high] of list.matchAll(/(.)-(.)|./gs)) {
    if (low !== undefined && low <= high) members.fill(1, low.charCodeAt(0), high.charCodeAt(0) + 1);
    else for (const character of item) members[character.charCodeAt(0)] = 1;
  }
  return (byte) => members[byte] === 1;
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
    const { decode } = codecOf(this.#call.locale);
    const store = (index: number, value: number): void => {
      if (target === 0) return;
      if (wide) memory.setU32(target + 4 * index, value);
      else memory.setU8(target + index, value);
    };
    let count = 0;
    let pending: number[] = [];
    let isInvalid = false;
    yield* this.takeWhile(wide ? Infinity : width, (byte) => {
      if (count === width || accept?.(byte) === false) return false;
      const value = wide ? decode([...pending, byte]) : byte;
      isInvalid = value === INVALID;
      pending = value === INCOMPLETE ? [...pending, byte] : [];
      if (value >= 0) store(count++, value);
      return !isInvalid;
    });
    if (isInvalid) return !fail(this.#guest, "EILSEQ");
    if (accept && count > 0) store(count, 0);
    return count > 0;
  }
}

/** `vfscanf`. Gives the number of values stored, or -1 if the input ended before any conversion. */
export function* scan(guest: Guest, call: FormatCall, source: Source): GuestTask<number> {
  const { memory } = guest;
  const scanner = new Scanner(guest, call, source);
  let nextSlot = 0;
  let stored = 0;
  let hasConverted = false;
  for (const match of readText(memory, call.format).matchAll(DIRECTIVE)) {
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
      if (yield* scanner.takeWhile(1, (byte) => byte === expected.charCodeAt(0))) continue;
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
