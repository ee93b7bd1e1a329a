import {
  type Address,
  type Exports,
  type Guest,
  hostFunction,
  type LibraryModel,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { pair } from "./abi/convention.ts";
import { continuationFunctions, continuationTypes } from "./concurrency/continuations.ts";
import { executorFunctions, executorTypes } from "./concurrency/executors.ts";
import { taskFunctions, taskTypes } from "./concurrency/tasks.ts";
import { accessorFunctions } from "./metadata/accessors.ts";
import { classFunctions } from "./metadata/classes.ts";
import { respond } from "./metadata/completion.ts";
import { nominalFunctions } from "./metadata/nominal.ts";
import { type SystemType, systemType, useSystemTypes } from "./metadata/system-types.ts";
import { valueLayoutFunctions } from "./metadata/value-layouts.ts";
import { allocationFunctions } from "./objects/allocation.ts";
import { referenceFunctions, referenceQueries } from "./objects/references.ts";
import { rootClass } from "./objects/root-class.ts";
import { weakFunctions } from "./objects/weak.ts";
import { bridgeTables } from "./overlays/bridges.ts";
import { dataFunctions, dataTypes } from "./overlays/data.ts";
import { dispatchFunctions, dispatchTypes } from "./overlays/dispatch.ts";
import { foundationWrappers } from "./overlays/foundation.ts";
import { loggingFunctions, loggingTypes } from "./overlays/logging.ts";
import { objcFunctions, objcTypes } from "./overlays/objective-c.ts";
import { optionSetFunctions } from "./overlays/resilient.ts";
import { encodingType, stringOverlayFunctions } from "./overlays/strings.ts";
import { uikitFunctions } from "./overlays/uikit.ts";
import { conformanceFunctions } from "./protocols/conformances.ts";
import { systemWitnessTableFor } from "./protocols/system-tables.ts";
import { witnessTableFunctions } from "./protocols/witness-tables.ts";
import { bridgingFunctions, valueClass } from "./runtime/bridging.ts";
import { castFunctions } from "./runtime/casts.ts";
import { errorClass, errorFunctions } from "./runtime/errors.ts";
import { exclusivityFunctions, watchAccesses } from "./runtime/exclusivity.ts";
import { anyHashableFunctions, anyHashableType } from "./stdlib/any-hashable.ts";
import { arrayFunctions, arrayTypes } from "./stdlib/array.ts";
import { basicTypes, builtInSymbols } from "./stdlib/basic-types.ts";
import { characterFunctions } from "./stdlib/characters.ts";
import { tableFunctions, tableTypes } from "./stdlib/dictionary.ts";
import { hashableFunctions } from "./stdlib/hashable.ts";
import { hasherFunctions } from "./stdlib/hasher.ts";
import { numberTypes } from "./stdlib/numbers.ts";
import { printingFunctions } from "./stdlib/printing.ts";
import { processFunctions } from "./stdlib/process.ts";
import { rawValueFunctions } from "./stdlib/raw-values.ts";
import { stringFunctions, stringTypes } from "./stdlib/string.ts";
import { stringByteFunctions } from "./stdlib/string-bytes.ts";
import { mutationFunctions } from "./stdlib/table-mutation.ts";

const catalogue: readonly SystemType[] = [
  ...basicTypes,
  ...numberTypes,
  ...stringTypes,
  ...arrayTypes,
  ...tableTypes,
  ...dataTypes,
  ...dispatchTypes,
  encodingType,
  ...loggingTypes,
  ...objcTypes,
  ...executorTypes,
  ...taskTypes,
  ...continuationTypes,
  anyHashableType,
  ...foundationWrappers.map(({ type }) => type),
];

/** The symbols that every modelled type has: its metadata, its access function, and its simplest witness tables. */
function typeSymbol(guest: Guest, symbol: string): Address | undefined {
  if (!symbol.startsWith("$s")) return undefined;
  if (symbol.endsWith("WP")) return systemWitnessTableFor(guest, symbol);
  const [, name, suffix] = /^\$s(.+)(N|Ma)$/.exec(symbol) ?? [];
  const model = name && catalogue.find(({ mangled }) => mangled === name);
  if (!model) return undefined;
  if (suffix === "N") return systemType(guest, model);
  const accessor = hostFunction([sizeT, ptr, ptr], pair, (_, request, ...args) =>
    respond(guest, request, systemType(guest, model, ...args.slice(0, model.parameters ?? 0))),
  );
  return guest.addFunction(symbol, accessor);
}

const tables: readonly Exports[] = [
  accessorFunctions,
  allocationFunctions,
  anyHashableFunctions,
  arrayFunctions,
  bridgingFunctions,
  builtInSymbols,
  castFunctions,
  characterFunctions,
  classFunctions,
  conformanceFunctions,
  continuationFunctions,
  dataFunctions,
  dispatchFunctions,
  errorFunctions,
  exclusivityFunctions,
  executorFunctions,
  hashableFunctions,
  hasherFunctions,
  loggingFunctions,
  mutationFunctions,
  nominalFunctions,
  objcFunctions,
  optionSetFunctions,
  printingFunctions,
  processFunctions,
  rawValueFunctions,
  referenceFunctions,
  referenceQueries,
  stringByteFunctions,
  stringFunctions,
  stringOverlayFunctions,
  tableFunctions,
  taskFunctions,
  uikitFunctions,
  valueLayoutFunctions,
  weakFunctions,
  witnessTableFunctions,
  ...bridgeTables,
  ...foundationWrappers.map(({ functions }) => functions),
];

export const model: LibraryModel = {
  // As one table, since every import of the process is looked for here first.
  exports: [Object.assign({}, ...tables)],
  classes: [rootClass, valueClass, errorClass],
  fallback: typeSymbol,
  attach(guest) {
    useSystemTypes(guest, catalogue);
    watchAccesses(guest);
  },
};
