export type FixupFormat = "chained" | "opcodes" | "classic" | "none";

/** Values of `Binds.kind`. `weak` is the weak-bind stream, which revisits locations to coalesce them. */
export const BindKind = { regular: 0, lazy: 1, weak: 2 } as const;

/** Values of the `type` columns. Only 32-bit code that is not position independent has the last two. */
export const FixupType = { pointer: 0, textAbsolute32: 1, textRelative32: 2 } as const;

/** Library ordinals that name no dependency. */
export const SpecialOrdinal = { self: 0, mainExecutable: -1, flat: -2, weak: -3 } as const;

/** Parallel columns with a row for each fixup, in the order in which the file stores them. */
export interface FixupColumns {
  readonly count: number;
  /** The location to write, as an offset from the image base. It lies inside a segment. */
  readonly offset: Uint32Array;
  /** Added to the pointer as `topByte << 56`, wrapping at 64 bits. Tags live here, so other columns stay exact. */
  readonly topByte: Uint8Array;
  /** A `FixupType`. */
  readonly type: Uint8Array;
  /** 0 for a plain pointer. `pointerAuthentication()` unpacks any other value. */
  readonly authentication: Uint32Array;
}

/** The pointer is the image's load address plus `target`. */
export interface Rebases extends FixupColumns {
  /** An offset from the image base. It may be negative, or past the image. */
  readonly target: Float64Array;
}

/** The pointer is the import's address plus `addend`. */
export interface Binds extends FixupColumns {
  readonly importIndex: Uint32Array;
  readonly addend: Float64Array;
  /** A `BindKind`. */
  readonly kind: Uint8Array;
}

/** The symbols that binds refer to. One name can appear more than once, as it does in each opcode stream. */
export interface Imports {
  readonly count: number;
  /** An index into `MachO.dependencies` plus one, or a `SpecialOrdinal`. */
  readonly ordinal: Int32Array;
  /** 1 when the symbol may be missing. */
  readonly weakImport: Uint8Array;
  /** Where the NUL-terminated name lies in `MachO.bytes`, for `Exports.findBytes`. */
  readonly nameOffset: Uint32Array;
  name(index: number): string;
}

export interface Fixups {
  readonly format: FixupFormat;
  /** The `DYLD_CHAINED_PTR_*` names of the chains, without that prefix. */
  readonly pointerFormats: readonly string[];
  readonly rebases: Rebases;
  readonly binds: Binds;
  readonly imports: Imports;
  /** Names that the weak-bind stream declares this image to define strongly, overriding weak definitions. */
  readonly strongDefinitions: readonly string[];
}

export interface PointerAuthentication {
  readonly key: "IA" | "IB" | "DA" | "DB";
  readonly diversity: number;
  readonly addressDiversity: boolean;
}

const KEYS = ["IA", "IB", "DA", "DB"] as const;

/** Set in every `authentication` value of a signed pointer, above the 19 bits that arm64e chains store. */
export const AUTHENTICATED: number = 1 << 19;

export function pointerAuthentication(packed: number): PointerAuthentication | undefined {
  if (packed === 0) return undefined;
  return {
    key: KEYS[(packed >>> 17) & 3],
    diversity: packed & 0xffff,
    addressDiversity: (packed & 0x1_0000) !== 0,
  };
}
