import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  hostSymbol,
  int,
  ptr,
  struct,
  type ValueOf,
} from "@premain/phase/guest";
import { printError } from "../stdio/streams.ts";
import { type ByteString, pointersAt, readText } from "../text.ts";
import { getenv, programName } from "./environment.ts";

const Variable = { optarg: 0, optind: 8, opterr: 12, optopt: 16, optreset: 20, suboptarg: 24 } as const;
const Argument = { none: 0, required: 1 } as const;
const longOption = struct("option", { name: ptr, argument: int, flag: ptr, value: int });
type LongOption = ValueOf<typeof longOption> & { readonly text: ByteString; readonly index: number };

const END = -1;
const IN_ORDER = 1;
const code = (character: string): number => character.charCodeAt(0);

/** What lasts from one call to the next. */
const progress = guestState(({ heap, memory }) => {
  const variables = heap.allocate(32);
  memory.setU32(variables + Variable.optind, 1);
  memory.setU32(variables + Variable.opterr, 1);
  return {
    variables,
    /** The next letter of a group such as `-abc`, or 0. */
    letter: 0,
    /** The operands that have been stepped over, by index. */
    skipped: [] as number[],
  };
});

interface LongOptions {
  readonly table: Address;
  readonly indexAt: Address;
  /** `getopt_long_only`. */
  readonly afterOneDash: boolean;
}

/** One call of `getopt`. As on BSD, only the long forms look for options behind an operand. */
class Scan {
  /** What to say about a bad option. */
  complaint?: ByteString;

  readonly #guest: Guest;
  readonly #state: ReturnType<typeof progress>;
  readonly #argc: number;
  readonly #argv: Address;
  readonly #long: LongOptions | undefined;
  readonly #letters: ByteString;
  readonly #operands: "stop" | "return" | "skip";

  constructor(guest: Guest, argc: number, argv: Address, options: Address, long?: LongOptions) {
    this.#guest = guest;
    this.#state = progress(guest);
    this.#argc = argc;
    this.#argv = argv;
    this.#long = long;
    const letters = readText(guest.memory, options);
    this.#letters = long ? letters.replace(/^[-+]/, "") : letters;
    const stops = !long || letters[0] === "+" || getenv(guest, "POSIXLY_CORRECT") !== undefined;
    this.#operands = long && letters[0] === "-" ? "return" : stops ? "stop" : "skip";
  }

  #get(name: keyof typeof Variable): number {
    return this.#guest.memory.i32(this.#state.variables + Variable[name]);
  }

  #set(name: keyof typeof Variable, value: number): void {
    this.#guest.memory.store(name === "optarg" ? ptr : int, this.#state.variables + Variable[name], value);
  }

  /** The argument at `optind`, or null. */
  #peek(): Address {
    const index = this.#get("optind");
    return index < this.#argc ? this.#guest.memory.pointer(this.#argv + 8 * index) : 0;
  }

  #take(): Address {
    const argument = this.#peek();
    this.#set("optind", this.#get("optind") + 1);
    return argument;
  }

  #reject(option: number, complaint: ByteString, lacksArgument = false): number {
    const isQuiet = this.#letters[0] === ":";
    this.#set("optopt", option);
    if (!isQuiet && this.#get("opterr")) this.complaint = complaint;
    return code(isQuiet && lacksArgument ? ":" : "?");
  }

  /** Moves the operands that were stepped over behind the options. */
  #finish(): number {
    const { memory } = this.#guest;
    const end = Math.min(this.#get("optind"), this.#argc);
    const skipped = new Set(this.#state.skipped.splice(0));
    if (skipped.size === 0) return END;
    const all = Array.from({ length: end }, (_none, index) => memory.pointer(this.#argv + 8 * index));
    const sorted = [false, true].flatMap((last) =>
      all.filter((_entry, index) => skipped.has(index) === last),
    );
    for (const [index, entry] of sorted.entries()) memory.setPointer(this.#argv + 8 * index, entry);
    this.#set("optind", end - skipped.size);
    return END;
  }

  next(): number {
    const state = this.#state;
    if (this.#get("optreset") || this.#get("optind") === 0) {
      Object.assign(state, { letter: 0, skipped: [] });
      this.#set("optreset", 0);
      this.#set("optind", this.#get("optind") || 1);
    }
    while ((state.skipped.at(-1) ?? -1) >= this.#get("optind")) state.skipped.pop();
    this.#set("optarg", 0);

    while (state.letter === 0) {
      const argument = this.#peek();
      if (argument === 0) return this.#finish();
      const text = readText(this.#guest.memory, argument);
      if (text === "--") return this.#take() && this.#finish();
      if (text[0] === "-" && text !== "-") {
        const result = this.#long && this.#tryLong(this.#long, argument, text);
        if (result !== undefined) return result;
        state.letter = argument + 1;
      } else if (this.#operands === "stop") return END;
      else if (this.#operands === "return") {
        this.#set("optarg", this.#take());
        return IN_ORDER;
      } else {
        state.skipped.push(this.#get("optind"));
        this.#take();
      }
    }
    return this.#nextLetter();
  }

  #nextLetter(): number {
    const { memory } = this.#guest;
    const state = this.#state;
    const option = memory.u8(state.letter);
    const letter = String.fromCharCode(option);
    const rest = memory.u8(state.letter + 1) === 0 ? 0 : state.letter + 1;
    const position = letter === ":" ? -1 : this.#letters.indexOf(letter);
    const takesArgument = position >= 0 && this.#letters[position + 1] === ":";
    state.letter = takesArgument ? 0 : rest;
    if (state.letter === 0) this.#take();
    if (position < 0)
      return this.#reject(option, `${this.#operands === "stop" ? "illegal" : "invalid"} option -- ${letter}`);
    if (!this.#long) this.#set("optopt", option);
    if (!takesArgument) return option;
    const isOptional = this.#letters[position + 2] === ":";
    if (rest === 0 && !isOptional && this.#peek() === 0)
      return this.#reject(option, `option requires an argument -- ${letter}`, true);
    this.#set("optarg", rest !== 0 || isOptional ? rest : this.#take());
    return option;
  }

  #matches(table: Address, name: ByteString): LongOption[] {
    const { memory } = this.#guest;
    const found: LongOption[] = [];
    for (let index = 0; table !== 0 && memory.pointer(table + index * longOption.size) !== 0; index++) {
      const option = memory.load(longOption, table + index * longOption.size);
      const text = readText(memory, option.name);
      if (text === name) return [{ ...option, text, index }];
      if (text.startsWith(name)) found.push({ ...option, text, index });
    }
    return found;
  }

  /** Gives `undefined` for an argument that is a group of letters. */
  #tryLong(
    { table, indexAt, afterOneDash }: LongOptions,
    argument: Address,
    text: ByteString,
  ): number | undefined {
    const dashes = text[1] === "-" ? "--" : "-";
    if (dashes === "-" && !afterOneDash) return undefined;
    const [name] = text.slice(dashes.length).split("=");
    const [option, ...others] = this.#matches(table, name);
    const couldBeLetters = dashes === "-" && text[1] !== ":" && this.#letters.includes(text[1]);
    if (couldBeLetters && (!option || (name.length === 1 && option.text !== name))) return undefined;

    this.#take();
    const quoted = `\`${dashes}${name}'`;
    if (!option) return this.#reject(0, `unrecognized option \`${text}'`);
    const differs = (other: LongOption): boolean =>
      afterOneDash ||
      other.argument !== option.argument ||
      other.flag !== option.flag ||
      other.value !== option.value;
    if (others.some(differs)) return this.#reject(0, `option ${quoted} is ambiguous`);

    const result = option.flag === 0 ? option.value : 0;
    if (text.includes("=")) {
      if (option.argument === Argument.none)
        return this.#reject(result, `option ${quoted} doesn't allow an argument`);
      this.#set("optarg", argument + text.indexOf("=") + 1);
    } else if (option.argument === Argument.required) {
      if (this.#peek() === 0) return this.#reject(result, `option ${quoted} requires an argument`, true);
      this.#set("optarg", this.#take());
    }
    if (indexAt !== 0) this.#guest.memory.setU32(indexAt, option.index);
    if (option.flag !== 0) this.#guest.memory.setU32(option.flag, option.value);
    return result;
  }
}

function* getopt(
  guest: Guest,
  argc: number,
  argv: Address,
  options: Address,
  long?: LongOptions,
): GuestTask<number> {
  const scan = new Scan(guest, argc, argv, options, long);
  const result = scan.next();
  if (scan.complaint) yield* printError(guest, `${programName(guest)}: ${scan.complaint}\n`);
  return result;
}

function getoptLong(afterOneDash: boolean): Exports[string] {
  return hostFunction([int, ptr, ptr, ptr, ptr], int, (guest, argc, argv, options, table, indexAt) =>
    getopt(guest, argc, argv, options, { table, indexAt, afterOneDash }),
  );
}

/** `<getopt.h>`. */
export const getoptHeader: Exports = {
  ...Object.fromEntries(
    Object.entries(Variable).map(([name, offset]) => [
      name,
      hostSymbol((guest) => progress(guest).variables + offset),
    ]),
  ),
  getopt: hostFunction([int, ptr, ptr], int, (guest, argc, argv, options) =>
    getopt(guest, argc, argv, options),
  ),
  getopt_long: getoptLong(false),
  getopt_long_only: getoptLong(true),
  getsubopt: hostFunction([ptr, ptr, ptr], int, (guest, listAt, tokens, valueAt) => {
    const { memory } = guest;
    const list = memory.pointer(listAt);
    const text = list === 0 ? "" : readText(memory, list);
    const [whole, before, name, value] = /^([, \t]*)([^=, \t]*)(=[^, \t]*)?[, \t]*/.exec(text) ?? [""];
    const start = list + before.length;
    const end = start + name.length + (value?.length ?? 0);
    memory.setPointer(progress(guest).variables + Variable.suboptarg, name ? start : 0);
    memory.setPointer(valueAt, value ? start + name.length + 1 : 0);
    memory.setPointer(listAt, list + whole.length);
    if (name === "") return END;
    for (const terminator of [start + name.length, end]) memory.setU8(terminator, 0);
    return pointersAt(memory, tokens).findIndex((token) => readText(memory, token) === name);
  }),
};
