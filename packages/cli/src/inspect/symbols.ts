import { type Export, hex, type MachO, type MachOSymbol } from "@premain/macho-parser";
import { each, libraryPath, notes, shortName, type View } from "./view.ts";

const ADDRESS_WIDTH = 11;

interface DescribedExport extends Pick<Export, "name" | "kind" | "weak"> {
  readonly address?: string;
  readonly resolver?: string;
  readonly library?: string;
  readonly importedName?: string;
}

interface DescribedSymbol extends Pick<MachOSymbol, "name" | "kind" | "external"> {
  readonly value: string;
  readonly section?: string;
  readonly weak: boolean;
}

function describeExport(image: MachO, entry: Export): DescribedExport {
  const address = (offset: number): string => hex(image.preferredAddress + offset);
  return {
    name: entry.name,
    kind: entry.kind,
    weak: entry.weak,
    address:
      entry.kind === "absolute" ? hex(entry.value) : "offset" in entry ? address(entry.offset) : undefined,
    resolver: entry.kind === "resolver" ? address(entry.resolverOffset) : undefined,
    library: entry.kind === "reexport" ? libraryPath(image, entry.ordinal) : undefined,
    importedName: entry.kind === "reexport" ? entry.importedName : undefined,
  };
}

function describeExports(image: MachO): Generator<DescribedExport> {
  return each(image.exports.list(), (entry) => describeExport(image, entry));
}

export const exportsView: View = {
  json: (image) => ({ exports: describeExports(image) }),
  text(image, output) {
    for (const { name, kind, weak, address = "", resolver, library, importedName } of describeExports(
      image,
    )) {
      const details = notes(
        weak && "weak",
        (kind === "thread-local" || kind === "absolute") && kind,
        resolver && `resolver ${resolver}`,
        library && `re-export of ${importedName ?? name} from ${shortName(library)}`,
      );
      output.line(`${address.padEnd(ADDRESS_WIDTH)}  ${name}${details}`);
    }
  },
};

function describeSymbol(image: MachO, symbol: MachOSymbol): DescribedSymbol {
  const { name, kind, external } = symbol;
  const section = kind === "section" ? image.sections[symbol.sectionNumber - 1] : undefined;
  return {
    name,
    kind,
    value: hex(symbol.value),
    section: section && `${section.segmentName},${section.name}`,
    external,
    weak: symbol.weakDefinition || symbol.weakImport,
  };
}

function describeSymbols(image: MachO): Generator<DescribedSymbol> {
  return each(image.symbols, (symbol) => describeSymbol(image, symbol));
}

export const symbolsView: View = {
  json: (image) => ({ symbols: describeSymbols(image) }),
  text(image, output) {
    for (const { name, kind, value, section, external, weak } of describeSymbols(image)) {
      const place = `${value.padEnd(ADDRESS_WIDTH)}  ${(section ?? kind).padEnd(24)}`;
      output.line(`${place}  ${name}${notes(external && "external", weak && "weak")}`);
    }
  },
};
