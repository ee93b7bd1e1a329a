import { unmodelled } from "@premain/phase/guest";

const MOST_WORDS = 26;

/** A cursor over a mangled name, which has one character for each byte. It reads numbers and identifiers. */
export class MangledText {
  position = 0;
  readonly #text: string;
  readonly #words: string[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  get done(): boolean {
    return this.position >= this.#text.length;
  }

  fail(): never {
    return unmodelled(`the mangled Swift name ${this.#text.replace(/[^!-~]/g, "?")}`);
  }

  next(count = 1): string {
    this.position += count;
    return this.position > this.#text.length
      ? this.fail()
      : this.#text.slice(this.position - count, this.position);
  }

  sees(pattern: RegExp): boolean {
    return pattern.test(this.#text.charAt(this.position));
  }

  accept(character: string): boolean {
    const found = this.#text[this.position] === character;
    if (found) this.position++;
    return found;
  }

  natural(): number | undefined {
    let digits = "";
    while (this.sees(/\d/)) digits += this.next();
    return digits === "" ? undefined : Number(digits);
  }

  /** `_` is 0, and `N_` is N + 1. */
  index(): number {
    const value = this.natural() ?? -1;
    return this.accept("_") ? value + 1 : this.fail();
  }

  /** After a `0`, letters stand for earlier words, and a capital is the last of them. */
  identifier(): string {
    let hasWords = this.accept("0");
    // Punycode.
    if (hasWords && this.accept("0")) this.fail();
    let identifier = "";
    do {
      while (hasWords && this.sees(/[a-z]/i)) {
        hasWords = this.sees(/[a-z]/);
        identifier += this.#words[Number.parseInt(this.next(), 36) - 10] ?? this.fail();
      }
      if (this.accept("0")) break;
      const part = this.next(this.natural() ?? this.fail());
      identifier += part;
      // A word has two characters or more, and ends at an underscore or where capitals start again.
      const words = part.match(/[A-Z]+[^A-Z_]*|[^\dA-Z_][^A-Z_]*/g)?.filter(({ length }) => length > 1) ?? [];
      this.#words.push(...words.slice(0, MOST_WORDS - this.#words.length));
    } while (hasWords);
    return identifier;
  }
}
