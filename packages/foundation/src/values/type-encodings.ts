import {
  alignUp,
  bool,
  type CType,
  double,
  float,
  hostFunction,
  int,
  int8,
  int16,
  int64,
  limitReached,
  none,
  ptr,
  sizeT,
  uint,
  uint8,
  uint16,
  uint64,
} from "@premain/phase/guest";
import { decodeValue, storeOut } from "../support/buffers.ts";
import { failVerbatim, INVALID_ARGUMENT } from "../support/failure.ts";
import type { Part } from "../support/part.ts";

/** A C type known only by its `@encode` text. Its values are their bytes. */
export type EncodedType = CType<Uint8Array>;

export const NUMERIC_TYPES: Readonly<Record<string, CType<number | bigint | boolean>>> = {
  c: int8,
  C: uint8,
  s: int16,
  S: uint16,
  i: int,
  I: uint,
  l: int,
  L: uint,
  q: int64,
  Q: uint64,
  f: float,
  d: double,
  B: bool,
};
const SCALARS: Readonly<Record<string, CType<unknown>>> = {
  ...NUMERIC_TYPES,
  D: double,
  v: none,
  "?": none,
  "*": uint64,
  "#": uint64,
  ":": uint64,
  "@": uint64,
};
const MAX_SIZE = 2 ** 20;

interface Layout {
  readonly size: number;
  readonly align: number;
  /** The size of every member, when all are the same floating-point type. */
  readonly floatSize?: number;
}

class EncodingParser {
  readonly #text: string;
  #position = 0;

  constructor(text: string) {
    this.#text = text;
  }

  get atEnd(): boolean {
    return this.#position >= this.#text.length;
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#position;
    const [taken] = pattern.exec(this.#text) ?? [""];
    this.#position += taken.length;
    return taken;
  }

  #invalid(): never {
    return failVerbatim(
      INVALID_ARGUMENT,
      `NSGetSizeAndAlignment(): unsupported type encoding spec at '${this.#text.slice(this.#position - 1)}' in '${this.#text}'`,
    );
  }

  #members(close: string): Layout {
    this.#take(/[^=})]*=?/y);
    const members: Layout[] = [];
    let [size, bits] = [0, 0];
    while (this.#text[this.#position] !== close) {
      this.#take(/"[^"]*"/y);
      const width = this.#take(/b\d+/y);
      if (width) {
        // The encoding leaves out a bit-field's type. Nearly all are `unsigned int`.
        const used = Math.ceil(bits / 32);
        bits += Number(width.slice(1));
        members.push(uint);
        size = alignUp(size, 4) + 4 * (Math.ceil(bits / 32) - used);
        continue;
      }
      const member = this.#layout();
      members.push(member);
      size = close === ")" ? Math.max(size, member.size) : alignUp(size, member.align) + member.size;
      bits = 0;
    }
    this.#position++;
    const align = Math.max(1, ...members.map((member) => member.align));
    const floatSize = members[0]?.floatSize;
    return {
      size: alignUp(size, align),
      align,
      floatSize: members.every((member) => member.floatSize === floatSize) ? floatSize : undefined,
    };
  }

  #layout(): Layout {
    this.#take(/[rnNoORVA]*/y);
    const code = this.#text[this.#position++];
    if (code === "{" || code === "(") return this.#members(code === "{" ? "}" : ")");
    if (code === "[") {
      const count = Number(this.#take(/\d*/y));
      const { size, align, floatSize } = this.#layout();
      this.#take(/\]/y);
      return { size: size * count, align, floatSize };
    }
    if (code === "^") {
      this.#layout();
      return uint64;
    }
    if (code === "@") this.#take(/\?(<.*?>+)?|"[^"]*"(?=["})\d]|$)/y);
    return SCALARS[code] ?? this.#invalid();
  }

  /** The next type of a method's signature, without the offset that follows it. */
  next(): EncodedType {
    const start = this.#position;
    const layout = this.#layout();
    const encoding = this.#text.slice(start, this.#position);
    this.#take(/[+-]?\d*/y);
    if (layout.size > MAX_SIZE) limitReached(`a type of more than ${MAX_SIZE} bytes`);
    const { size, align, floatSize } = layout;
    const narrow = SCALARS[typeCode(encoding)];
    return {
      size,
      align,
      encoding,
      floatSize: floatSize && size <= 4 * floatSize ? floatSize : undefined,
      read: (view, offset) => new Uint8Array(view.buffer, view.byteOffset + offset, size).slice(),
      write: (view, offset, bytes) => new Uint8Array(view.buffer, view.byteOffset + offset, size).set(bytes),
      writeExtended:
        narrow?.writeExtended &&
        ((view, offset, bytes) => narrow.writeExtended?.(view, offset, decodeValue(narrow, bytes))),
    };
  }
}

/** The letter that says what kind of type it is, after any qualifiers. */
export function typeCode(encoding: string): string {
  return encoding.replace(/^[rnNoORVA]+/, "").charAt(0);
}

export function isObjectType({ encoding }: EncodedType): boolean {
  return "@#".includes(typeCode(encoding));
}

export function parseType(encoding: string): EncodedType {
  return new EncodingParser(encoding).next();
}

/** A method's result, and then its parameters, from `self` on. */
export function parseSignature(encoding: string): EncodedType[] {
  const parser = new EncodingParser(encoding);
  const types = [parser.next()];
  while (!parser.atEnd) types.push(parser.next());
  return types;
}

export const typeEncodingPart: Part = {
  exports: {
    NSGetSizeAndAlignment: hostFunction([ptr, ptr, ptr], ptr, (guest, encoding, size, alignment) => {
      const type = parseType(guest.memory.cString(encoding));
      storeOut(guest, sizeT, size, type.size);
      storeOut(guest, sizeT, alignment, type.align);
      return encoding + Buffer.byteLength(type.encoding);
    }),
  },
};
