import type { Dependency, Dylib } from "./dylib.ts";
import type { Segment } from "./segment.ts";
import type { BuildVersion } from "./versions.ts";

/** Bytes of the slice. */
export interface FileRange {
  readonly offset: number;
  readonly size: number;
}

/** Entries of a fixed size, starting at a file offset. */
export interface Table {
  readonly offset: number;
  readonly count: number;
}

/** A run of entries in the symbol table. */
export interface SymbolRange {
  readonly first: number;
  readonly count: number;
}

export interface Encryption extends FileRange {
  /** `cryptid`: 0 means that the range is not encrypted. */
  readonly system: number;
}

/** What a load command says. Commands of one layout share a `kind`, and `name` tells them apart. */
export type CommandBody =
  | { readonly kind: "segment"; readonly segment: Segment }
  | { readonly kind: "dependency"; readonly dependency: Dependency }
  | { readonly kind: "dylib-id"; readonly dylib: Dylib }
  /** A lone string: a run path, a dylinker, an environment variable, an umbrella, a target triple. */
  | { readonly kind: "string"; readonly value: string }
  | { readonly kind: "uuid"; readonly uuid: string }
  | { readonly kind: "build-version"; readonly version: BuildVersion }
  | { readonly kind: "source-version"; readonly version: string }
  | { readonly kind: "main"; readonly entryOffset: number; readonly stackSize: number }
  | { readonly kind: "thread"; readonly programCounter: number | undefined }
  | { readonly kind: "routines"; readonly initAddress: number }
  | { readonly kind: "encryption"; readonly encryption: Encryption }
  | { readonly kind: "symtab"; readonly symbols: Table; readonly strings: FileRange }
  | {
      readonly kind: "dysymtab";
      readonly locals: SymbolRange;
      readonly definedExternals: SymbolRange;
      readonly undefinedExternals: SymbolRange;
      readonly indirectSymbols: Table;
      readonly externalRelocations: Table;
      readonly localRelocations: Table;
    }
  | {
      readonly kind: "dyld-info";
      readonly rebase: FileRange;
      readonly bind: FileRange;
      readonly weakBind: FileRange;
      readonly lazyBind: FileRange;
      readonly exports: FileRange;
    }
  | { readonly kind: "linkedit-data"; readonly data: FileRange }
  | { readonly kind: "linker-option"; readonly options: readonly string[] }
  | { readonly kind: "note"; readonly owner: string; readonly data: FileRange }
  | {
      readonly kind: "fileset-entry";
      readonly id: string;
      readonly address: number;
      readonly fileOffset: number;
    }
  | { readonly kind: "prebound-dylib"; readonly path: string; readonly moduleCount: number }
  | { readonly kind: "twolevel-hints"; readonly hints: Table }
  | { readonly kind: "prebind-checksum"; readonly checksum: number }
  /** A command that is obsolete, or newer than this reader. `bytes` is all of it. */
  | { readonly kind: "unknown"; readonly bytes: Uint8Array };

export type LoadCommand = CommandBody & {
  /** The `cmd` field. */
  readonly code: number;
  /** Such as `LC_RPATH`; the code in hexadecimal when it has no known name. */
  readonly name: string;
  readonly offset: number;
  readonly size: number;
  /** `LC_REQ_DYLD`: a loader that does not know the command must refuse the image. */
  readonly required: boolean;
};

export type CommandOfKind<Kind extends LoadCommand["kind"]> = Extract<LoadCommand, { kind: Kind }>;
