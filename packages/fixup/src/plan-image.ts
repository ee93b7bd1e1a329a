import { BindKind, type ExportTarget, type Imports, type MachO, SpecialOrdinal } from "@premain/macho-parser";
import { ABSOLUTE, type ImageFixups, type PlannedImage, TargetFlag, UNRESOLVED } from "@premain/phase";
import type { MissingSymbol } from "./findings.ts";
import { Locations } from "./locations.ts";
import type { Name, Resolver } from "./resolver.ts";
import { TargetTable } from "./target-table.ts";

export interface ImagePlanning {
  readonly index: number;
  readonly images: readonly PlannedImage[];
  readonly file: MachO;
  readonly resolver: Resolver;
  /** Leave lazy symbols to their first call. */
  readonly lazyBinding: boolean;
  onMissing(symbol: MissingSymbol): void;
}

/** The location keeps what it has: a stub helper, or the definition that another stream gave it. */
const LEFT_ALONE = -1;

class ImportName implements Name {
  readonly #bytes: Uint8Array;
  readonly #imports: Imports;
  index = 0;

  constructor(file: MachO) {
    this.#bytes = file.bytes;
    this.#imports = file.fixups.imports;
  }

  get text(): string {
    return this.#imports.name(this.index);
  }

  findIn(image: MachO): ExportTarget | undefined {
    return image.exports.findBytes(this.#bytes, this.#imports.nameOffset[this.index]);
  }
}

/** Resolves one image's imports, each once however many locations it has. */
class ImportTargets {
  readonly #planning: ImagePlanning;
  readonly #table: TargetTable;
  readonly #imports: Imports;
  readonly #name: ImportName;
  readonly #deferLazy: boolean;
  /** For each import and kind of bind: its plain target plus two, or 0 until it is looked up. */
  readonly #plain: Int32Array;
  readonly #withAddend = new Map<string, number>();

  constructor(planning: ImagePlanning, table: TargetTable) {
    this.#planning = planning;
    this.#table = table;
    this.#imports = planning.file.fixups.imports;
    this.#name = new ImportName(planning.file);
    this.#deferLazy = planning.lazyBinding && !planning.file.hasFlag("BINDATLOAD");
    this.#plain = new Int32Array(this.#imports.count * 3);
  }

  targetFor(entry: number, kind: number, addend: number, topByte: number): number {
    if (addend === 0 && topByte === 0) {
      const slot = entry * 3 + kind;
      if (this.#plain[slot] === 0) this.#plain[slot] = this.#add(entry, kind, 0, 0) + 2;
      return this.#plain[slot] - 2;
    }
    const key = `${entry} ${kind} ${addend} ${topByte}`;
    const target = this.#withAddend.get(key) ?? this.#add(entry, kind, addend, topByte);
    this.#withAddend.set(key, target);
    return target;
  }

  #add(entry: number, kind: number, addend: number, topByte: number): number {
    const lazy = kind === BindKind.lazy;
    if (lazy && this.#deferLazy) return LEFT_ALONE;
    const { index, images, resolver, onMissing } = this.#planning;
    const name = this.#name;
    name.index = entry;
    const ordinal = kind === BindKind.weak ? SpecialOrdinal.weak : this.#imports.ordinal[entry];
    const weakImport = this.#imports.weakImport[entry] === 1;
    const flat = ordinal === SpecialOrdinal.flat || ordinal === SpecialOrdinal.weak;
    const flags = (weakImport ? TargetFlag.weakImport : 0) | (flat ? TargetFlag.flat : 0);
    const found = kind === BindKind.weak ? resolver.coalesce(name) : resolver.resolve(index, ordinal, name);
    if (!found) {
      if (kind === BindKind.weak) return LEFT_ALONE;
      const library = images[index].dependencies[ordinal - 1];
      // A library that failed to load has been reported, and its symbols would only repeat that.
      const reported = library !== undefined && resolver.isBroken(library);
      if (!weakImport && !reported) onMissing({ client: index, ordinal, name: name.text, lazy });
      if (lazy) return LEFT_ALONE;
      return this.#table.add(
        { image: weakImport ? ABSOLUTE : UNRESOLVED, offset: 0, symbol: name.text },
        0,
        0,
        flags,
        0,
      );
    }
    // A later `dlopen` may yet supply it.
    if (lazy && flat && found.symbol !== undefined) return LEFT_ALONE;
    return this.#table.add(found, addend, topByte, flags, this.#imports.nameOffset[entry]);
  }
}

export function planImage(planning: ImagePlanning): ImageFixups {
  const { index, file } = planning;
  const { rebases, binds } = file.fixups;
  // A rebase that a 32-bit offset cannot express, such as a tagged one, becomes a bind to the image itself.
  const irregular: number[] = [];
  const rebased = new Locations(rebases.count);
  for (let row = 0; row < rebases.count; row++) {
    const target = rebases.target[row];
    if (rebases.topByte[row] === 0 && target === target >>> 0) rebased.add(rebases.offset[row], target);
    else irregular.push(row);
  }

  const table = new TargetTable(binds.count + irregular.length);
  const bound = new Locations(binds.count + irregular.length);
  for (const row of irregular) {
    const self = { image: index, offset: rebases.target[row] };
    bound.add(rebases.offset[row], table.add(self, 0, rebases.topByte[row], 0, 0));
  }
  const targets = new ImportTargets(planning, table);
  const countOfKind = [0, 0, 0];
  // The weak stream revisits locations, so it goes last.
  for (const weakPass of binds.kind.includes(BindKind.weak) ? [false, true] : [false]) {
    for (let row = 0; row < binds.count; row++) {
      const kind = binds.kind[row];
      if ((kind === BindKind.weak) !== weakPass) continue;
      countOfKind[kind]++;
      const target = targets.targetFor(binds.importIndex[row], kind, binds.addend[row], binds.topByte[row]);
      if (target !== LEFT_ALONE) bound.add(binds.offset[row], target);
    }
  }

  const [rebaseAt, rebaseTo] = rebased.sorted();
  const [bindAt, bindTo] = bound.sorted();
  const lazyBinds = countOfKind[BindKind.lazy];
  const counts = { rebases: rebases.count, binds: countOfKind[BindKind.regular] + lazyBinds, lazyBinds };
  return {
    image: index,
    rebaseAt,
    rebaseTo,
    bindAt,
    bindTo,
    ...table.finish(),
    threadLocals: threadLocalsOf(file),
    counts,
  };
}

/** For an image whose fixups cannot be read. */
export function noFixups(image: number): ImageFixups {
  const none = new Uint32Array(0);
  const counts = { rebases: 0, binds: 0, lazyBinds: 0 };
  return {
    image,
    rebaseAt: none,
    rebaseTo: none,
    bindAt: none,
    bindTo: none,
    ...new TargetTable(0).finish(),
    counts,
  };
}

function threadLocalsOf({ sections, preferredAddress }: MachO): ImageFixups["threadLocals"] {
  const descriptors = sections
    .filter(({ type }) => type === "thread-local-variables")
    .map(({ address, size }) => ({ offset: address - preferredAddress, size }));
  const storage = sections.filter(
    ({ type }) => type === "thread-local-regular" || type === "thread-local-zerofill",
  );
  if (descriptors.length === 0 || storage.length === 0) return undefined;
  const start = Math.min(...storage.map(({ address }) => address));
  const end = Math.max(...storage.map(({ address, size }) => address + size));
  const alignment = 2 ** Math.max(...storage.map((section) => section.alignment));
  return { descriptors, template: { offset: start - preferredAddress, size: end - start, alignment } };
}
