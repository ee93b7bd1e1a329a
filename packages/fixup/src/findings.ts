import { SpecialOrdinal } from "@premain/macho-parser";
import { type Diagnostic, describeImage, listNames, loadChain, type PlannedImage } from "@premain/phase";

export interface MissingSymbol {
  readonly client: number;
  readonly ordinal: number;
  readonly name: string;
  /** Bound at its first call, so the program starts without it. */
  readonly lazy: boolean;
}

export function symbolNotFound(
  images: readonly PlannedImage[],
  { client, ordinal, name, lazy }: MissingSymbol,
): Diagnostic {
  const image = images[client];
  const dependency = image.dependencies[ordinal - 1];
  const index =
    ordinal === SpecialOrdinal.self
      ? client
      : ordinal === SpecialOrdinal.mainExecutable
        ? 0
        : dependency?.image;
  const expected = index === undefined ? undefined : images[index];
  const where = expected ? describeImage(expected) : (dependency?.installName ?? "flat namespace");
  const message =
    ordinal === SpecialOrdinal.flat
      ? `symbol not found in flat namespace '${name}'`
      : `Symbol not found: ${name}\n  Referenced from: ${describeImage(image)}\n  Expected in:     ${where}`;
  const [cause, fix] = explain(image.name, name, expected, dependency?.installName);
  return {
    code: "symbol-not-found",
    severity: lazy ? "warning" : "error",
    image: image.name,
    message,
    cause: lazy
      ? `${cause} It is bound lazily, so the program starts, and aborts if it makes this call.`
      : cause,
    fix,
    chain: loadChain(images, client),
  };
}

function explain(
  client: string,
  name: string,
  expected: PlannedImage | undefined,
  installName: string | undefined,
): [string, string] {
  if (expected?.file) {
    return [
      `${client} was linked against a version of ${expected.name} that exports ${name}, and this one does not.`,
      `Ship the version of ${expected.name} that ${client} was linked against, or rebuild ${client} against this one.`,
    ];
  }
  if (expected) {
    return [
      `The SDK's ${expected.name} does not export ${name}.`,
      "Import it weakly and test for it before use, or stop using it.",
    ];
  }
  if (installName) {
    return [
      `${installName} is weakly linked and absent, but ${name} is not a weak import.`,
      "Mark the symbol weak_import, or ship the library.",
    ];
  }
  return [`No loaded image defines ${name}.`, `Link ${client} against the library that defines it.`];
}

/** The system symbols that no SDK was there to confirm. */
export function systemNotChecked(count: number, withSdk: boolean): Diagnostic {
  const symbols = count === 1 ? "1 import" : `${count} imports`;
  return {
    code: "not-checked",
    severity: "note",
    message: `${symbols} from system libraries could not be checked`,
    cause: withSdk
      ? "The SDK has no stubs for their libraries."
      : "Only an SDK says what the system exports.",
    fix: withSdk ? undefined : "Pass --sdk with a folder of .tbd stubs.",
  };
}

/** Flat lookups that only the system, or a host program, could satisfy. */
export function flatNotChecked(image: string, names: readonly string[]): Diagnostic {
  return {
    code: "not-checked",
    severity: "note",
    image,
    message: `${image} looks for ${listNames(names)} in every image, and none of the target's defines ${names.length === 1 ? "it" : "them"}`,
    cause: "The system, or the program that loads it, has to.",
  };
}

export function weakImportsAssumed(image: string, names: readonly string[], present: boolean): Diagnostic {
  return {
    code: "assumed",
    severity: "note",
    image,
    message: `${image} weakly imports ${listNames(names)}, which premain does not model and took to be ${present ? "present, as on a current device" : "absent"}`,
  };
}
