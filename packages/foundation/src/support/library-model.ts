import type { ClassModel, Exports, LibraryModel, SystemSymbol } from "@premain/phase/guest";
import { guarded, guardMethods } from "./guard.ts";
import type { Part } from "./part.ts";

function guardClass(cls: ClassModel): ClassModel {
  return { ...cls, methods: () => guardMethods(cls.name, cls.methods?.() ?? {}) };
}

function guardExports(exports: Exports): Exports {
  const table: Record<string, SystemSymbol> = {};
  for (const [name, symbol] of Object.entries(exports))
    table[name] = symbol.kind === "function" ? guarded(symbol, () => name) : symbol;
  return table;
}

/** A library whose functions and methods raise their failures as `NSException`s. */
export function libraryModel(parts: readonly Part[]): LibraryModel {
  return {
    classes: parts.flatMap(({ classes = [] }) => classes.map(guardClass)),
    exports: parts.map(({ exports = {} }) => guardExports(exports)),
  };
}
