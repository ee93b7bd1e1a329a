import {
  BindKind,
  type Binds,
  FixupType,
  hex,
  type MachO,
  type PointerAuthentication,
  pointerAuthentication,
  type Rebases,
} from "@premain/macho-parser";
import { printable } from "../terminal.ts";
import { padAddress, type Range, writePlainRebases } from "./rebase-lines.ts";
import { libraryPath, notes, shortName, type View } from "./view.ts";

interface FixupEntry {
  readonly kind: "rebase" | "bind" | "lazy-bind" | "weak-bind";
  readonly address: string;
  readonly section: string;
  readonly target?: string;
  readonly symbol?: string;
  readonly library?: string;
  readonly addend?: string;
  readonly weakImport?: boolean;
  /** Left out for a pointer. */
  readonly type?: "text-absolute-32" | "text-relative-32";
  readonly authentication?: PointerAuthentication;
}

const BIND_KINDS: Readonly<Record<number, FixupEntry["kind"]>> = {
  [BindKind.regular]: "bind",
  [BindKind.lazy]: "lazy-bind",
  [BindKind.weak]: "weak-bind",
};
const TYPES: Readonly<Record<number, FixupEntry["type"]>> = {
  [FixupType.textAbsolute32]: "text-absolute-32",
  [FixupType.textRelative32]: "text-relative-32",
};
const KIND_WIDTH = "lazy-bind".length;

function withTopByte(value: number, topByte: number): string {
  return hex(topByte === 0 ? value : BigInt.asUintN(64, BigInt(value) + (BigInt(topByte) << 56n)));
}

/** A stretch of the image with one name. */
interface Place extends Range {
  readonly name: string;
}

/** Turns the parser's columns into entries. */
class FixupTable {
  readonly #image: MachO;
  #place: Place = { name: "", start: 0, end: 0 };

  constructor(image: MachO) {
    this.#image = image;
  }

  /** Fixups come in runs, so the last answer is usually right again. */
  placeOf(offset: number): Place {
    if (offset >= this.#place.start && offset < this.#place.end) return this.#place;
    const base = this.#image.preferredAddress;
    const section = this.#image.sectionAt(base + offset);
    this.#place = section
      ? {
          name: `${section.segmentName},${section.name}`,
          start: section.address - base,
          end: section.address + section.size - base,
        }
      : { name: this.#image.segmentAt(base + offset)?.name ?? "", start: offset, end: offset + 1 };
    return this.#place;
  }

  rebase(row: number): FixupEntry {
    const { rebases } = this.#image.fixups;
    const target = withTopByte(this.#image.preferredAddress + rebases.target[row], rebases.topByte[row]);
    return { kind: "rebase", ...this.#shared(rebases, row), target };
  }

  bind(row: number): FixupEntry {
    const { binds, imports } = this.#image.fixups;
    const index = binds.importIndex[row];
    const addend = binds.addend[row];
    const topByte = binds.topByte[row];
    return {
      kind: BIND_KINDS[binds.kind[row]],
      ...this.#shared(binds, row),
      symbol: imports.name(index),
      library: libraryPath(this.#image, imports.ordinal[index]),
      addend: addend < 0 && topByte === 0 ? `-${hex(-addend)}` : withTopByte(addend, topByte),
      weakImport: imports.weakImport[index] === 1,
    };
  }

  #shared(
    columns: Rebases | Binds,
    row: number,
  ): Pick<FixupEntry, "address" | "section" | "type" | "authentication"> {
    const offset = columns.offset[row];
    return {
      address: hex(this.#image.preferredAddress + offset),
      section: this.placeOf(offset).name,
      type: TYPES[columns.type[row]],
      authentication: pointerAuthentication(columns.authentication[row]),
    };
  }

  *entries(): Generator<FixupEntry> {
    const { rebases, binds } = this.#image.fixups;
    for (let row = 0; row < rebases.count; row++) yield this.rebase(row);
    for (let row = 0; row < binds.count; row++) yield this.bind(row);
  }
}

function formatValue({
  target,
  symbol,
  library = "",
  addend = "0x0",
  weakImport,
  type,
  authentication,
}: FixupEntry): string {
  const signing =
    authentication &&
    `key ${authentication.key}, diversity ${hex(authentication.diversity)}${authentication.addressDiversity ? " and address" : ""}`;
  const displacement =
    addend === "0x0" ? "" : addend.startsWith("-") ? ` - ${addend.slice(1)}` : ` + ${addend}`;
  return `${target ? padAddress(target) : `${shortName(library)}/${symbol}${displacement}`}${notes(weakImport && "weak import", type, signing)}`;
}

export const fixupsView: View = {
  json: (image) => ({
    fixups: { entries: new FixupTable(image).entries(), strongDefinitions: image.fixups.strongDefinitions },
  }),
  text(image, output) {
    const { rebases, binds, strongDefinitions } = image.fixups;
    const table = new FixupTable(image);
    const between = (section: string, kind: string): string =>
      `  ${section.padEnd(28)}  ${kind.padEnd(KIND_WIDTH)}  `;
    const print = (entry: FixupEntry): void =>
      output.line(padAddress(entry.address) + between(entry.section, entry.kind) + formatValue(entry));
    for (let row = 0; row < rebases.count; ) {
      const place = table.placeOf(rebases.offset[row]);
      const written = writePlainRebases(output, image, row, place, printable(between(place.name, "rebase")));
      if (written === 0) print(table.rebase(row));
      row += written || 1;
    }
    for (let row = 0; row < binds.count; row++) print(table.bind(row));
    for (const name of strongDefinitions) output.line(`overrides weak definitions of ${name}`);
  },
};
