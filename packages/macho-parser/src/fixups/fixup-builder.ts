import { TWO_TO_32 } from "../binary/byte-view.ts";
import { hex, MalformedImage } from "../binary/malformed-image.ts";
import type { Segment } from "../commands/segment.ts";
import type { MachO } from "../macho.ts";
import { type FixupFormat, type Fixups, SpecialOrdinal } from "./types.ts";

type Column = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** Columns that grow together. */
class Rows<Columns extends Record<string, Column>> {
  count = 0;
  columns: Columns;
  #capacity = 0;
  readonly #allocate: (capacity: number) => Columns;
  readonly #limit: number;

  constructor(limit: number, allocate: (capacity: number) => Columns) {
    this.#limit = limit;
    this.#allocate = allocate;
    this.columns = allocate(0);
  }

  /** Adds zeroed rows, and returns the index of the first. */
  add(rows = 1): number {
    const first = this.count;
    if (first + rows > this.#capacity) this.#grow(first + rows);
    this.count = first + rows;
    return first;
  }

  finish(): Columns & { count: number } {
    const trimmed = Object.entries(this.columns).map(([name, column]) => [
      name,
      column.subarray(0, this.count),
    ]);
    return { count: this.count, ...Object.fromEntries(trimmed) };
  }

  #grow(needed: number): void {
    if (needed > this.#limit) throw new MalformedImage("there are more fixups than the file has room for", 0);
    this.#capacity = Math.min(this.#limit, Math.max(needed, 256, this.#capacity * 4));
    const grown = this.#allocate(this.#capacity);
    for (const name in grown) grown[name].set(this.columns[name].subarray(0, this.count));
    this.columns = grown;
  }
}

const sharedColumns = (capacity: number) => ({
  offset: new Uint32Array(capacity),
  topByte: new Uint8Array(capacity),
  type: new Uint8Array(capacity),
  authentication: new Uint32Array(capacity),
});

/** A 64-bit addend as a number and a top byte, which add up to it. */
export interface Addend {
  readonly value: number;
  readonly topByte: number;
}

export const NO_ADDEND: Addend = { value: 0, topByte: 0 };

/** The low 56 bits, sign-extended, so that a small negative value has no top byte. */
function lowBits(high: number, low: number): number {
  const value = ((high << 8) >> 8) * TWO_TO_32 + low;
  if (!Number.isSafeInteger(value))
    throw new MalformedImage("a fixup's value needs over 53 bits and a top byte", 0);
  return value;
}

function topByteOf(high: number): number {
  return ((high + 0x80_0000) >>> 24) & 0xff;
}

export function splitAddend(addend: bigint): Addend {
  const high = Number(BigInt.asIntN(32, addend >> 32n));
  return { value: lowBits(high, Number(BigInt.asUintN(32, addend))), topByte: topByteOf(high) };
}

/** Collects what the decoder of any format finds, and holds the checks that they share. */
export class FixupBuilder {
  readonly image: MachO;
  readonly pointerFormats = new Set<string>();
  readonly strongDefinitions: string[] = [];
  readonly #rebases;
  readonly #binds;
  readonly #imports;
  readonly #lastTerminator: number;

  constructor(image: MachO) {
    this.image = image;
    this.#lastTerminator = image.bytes.lastIndexOf(0);
    // Each fixup rewrites at least four stored bytes. Without a bound, one opcode could ask for billions.
    const limit = image.bytes.length >>> 2;
    this.#rebases = new Rows(limit, (capacity) => ({
      ...sharedColumns(capacity),
      target: new Float64Array(capacity),
    }));
    this.#binds = new Rows(limit, (capacity) => ({
      ...sharedColumns(capacity),
      importIndex: new Uint32Array(capacity),
      addend: new Float64Array(capacity),
      kind: new Uint8Array(capacity),
    }));
    this.#imports = new Rows(limit, (capacity) => ({
      ordinal: new Int32Array(capacity),
      weakImport: new Uint8Array(capacity),
      nameOffset: new Uint32Array(capacity),
    }));
  }

  /** A segment's offset from the image base, once it is known that fixups in it can be read and listed. */
  segmentOffset(segment: Segment): number {
    const offset = segment.address - this.image.preferredAddress;
    this.image.view.require(segment.fileOffset, segment.fileSize, `segment ${segment.name}`);
    if (offset < 0 || offset + segment.fileSize > TWO_TO_32 || segment.fileSize > segment.size) {
      const problem = `segment ${segment.name} has fixups, but is not mapped whole within 4 GiB after the header`;
      throw new MalformedImage(problem, segment.fileOffset);
    }
    return offset;
  }

  addImport(ordinal: number, nameOffset: number, weakImport: boolean): number {
    if (nameOffset > this.#lastTerminator)
      throw new MalformedImage("an import's name has no end", nameOffset);
    const libraries = this.image.dependencies.length;
    if (ordinal < SpecialOrdinal.weak || ordinal > libraries) {
      throw new MalformedImage(
        `an import has the library ordinal ${ordinal}, but ${libraries} libraries are linked`,
        nameOffset,
      );
    }
    const row = this.#imports.add();
    const { columns } = this.#imports;
    columns.ordinal[row] = ordinal;
    columns.nameOffset[row] = nameOffset;
    columns.weakImport[row] = weakImport ? 1 : 0;
    return row;
  }

  addRebase(offset: number, target: number, topByte: number, type: number, authentication: number): void {
    const row = this.#rebases.add();
    const { columns } = this.#rebases;
    columns.offset[row] = offset;
    columns.target[row] = target;
    if ((topByte | type | authentication) === 0) return;
    columns.topByte[row] = topByte;
    columns.type[row] = type;
    columns.authentication[row] = authentication;
  }

  /** A rebase whose location, at `fileOffset`, holds the unslid pointer. */
  addStoredRebase(offset: number, fileOffset: number, type: number): void {
    const { view, pointerSize, preferredAddress } = this.image;
    if (pointerSize === 4 || type !== 0) {
      this.addRebase(offset, view.u32(fileOffset) - preferredAddress, 0, type, 0);
    } else {
      const high = view.high32(fileOffset);
      this.addRebase(offset, lowBits(high, view.low32(fileOffset)) - preferredAddress, topByteOf(high), 0, 0);
    }
  }

  addBind(
    offset: number,
    importIndex: number,
    addend: Addend,
    kind: number,
    type: number,
    authentication: number,
  ): void {
    if (importIndex >= this.#imports.count) {
      const problem = `the bind at image offset ${hex(offset)} uses import ${importIndex} of ${this.#imports.count}`;
      throw new MalformedImage(problem, this.image.fileOffsetOf(offset));
    }
    const row = this.#binds.add();
    const { columns } = this.#binds;
    columns.offset[row] = offset;
    columns.importIndex[row] = importIndex;
    columns.addend[row] = addend.value;
    columns.topByte[row] = addend.topByte;
    columns.kind[row] = kind;
    columns.type[row] = type;
    columns.authentication[row] = authentication;
  }

  finish(format: FixupFormat): Fixups {
    const imports = this.#imports.finish();
    const { view } = this.image;
    return {
      format,
      pointerFormats: [...this.pointerFormats],
      rebases: this.#rebases.finish(),
      binds: this.#binds.finish(),
      imports: { ...imports, name: (index) => view.cString(imports.nameOffset[index]) },
      strongDefinitions: this.strongDefinitions,
    };
  }
}
