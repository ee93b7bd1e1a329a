/** {@link ImageFixups.targetImage} of a target that is a plain value. A missing weak import is 0. */
export const ABSOLUTE = -1;
/** {@link ImageFixups.targetImage} of a symbol that no image defines. Only a plan with errors has one. */
export const UNRESOLVED = -2;

/** One image's fixups, in columns that apply without decoding. */
export interface ImageFixups {
  readonly image: number;
  /** The pointer at `rebaseAt[i]`, ascending, becomes the address of this image's offset `rebaseTo[i]`. */
  readonly rebaseAt: Uint32Array;
  readonly rebaseTo: Uint32Array;
  /** The pointer at `bindAt[i]`, ascending, becomes target `bindTo[i]`. Applied after the rebases. */
  readonly bindAt: Uint32Array;
  readonly bindTo: Uint32Array;
  /** For each target: an image, {@link ABSOLUTE} or {@link UNRESOLVED}. */
  readonly targetImage: Int32Array;
  /** The offset in that image, addend included. In a system library it is the addend to the named symbol. */
  readonly targetOffset: Float64Array;
  /** Added to the pointer's high word: a tag in its top byte, or the high half of an absolute value. */
  readonly targetHigh: Int32Array;
  /** Bits of {@link TargetFlag}. */
  readonly targetFlags: Uint8Array;
  /**
   * Its symbol: an index into `symbols` for a target that is {@link TargetFlag.listed}, and for any other the
   * offset of a C string in this image's own slice, or 0 for none.
   */
  readonly targetName: Uint32Array;
  /** The names that are needed without the file: those in system libraries, and those that were not found. */
  readonly symbols: readonly string[];
  /** Offsets of thread-local descriptor sections, and of the template that each thread copies. */
  readonly threadLocals?: {
    readonly descriptors: readonly { readonly offset: number; readonly size: number }[];
    readonly template: { readonly offset: number; readonly size: number; readonly alignment: number };
  };
  /** Locations in the file. Lazy binds count, the weak-bind stream does not. */
  readonly counts: { readonly rebases: number; readonly binds: number; readonly lazyBinds: number };
}

export const TargetFlag = {
  weakImport: 1,
  /** Looked up in every image, by a flat lookup or by coalescing. The system gets what no other image defines. */
  flat: 2,
  /** Its name is in {@link ImageFixups.symbols}. */
  listed: 4,
} as const;

/** Where a symbol is: an offset in an image, or a name in a system library. */
export interface Definition {
  readonly image: number;
  readonly offset: number;
  readonly symbol?: string;
}

export interface Interposition {
  /** The image whose `__interpose` section asks for it. Its own binds are left alone. */
  readonly by: number;
  readonly original: Definition;
  readonly replacement: Definition;
}

export interface FixupPlan {
  /** One for each new image that has a file. */
  readonly images: readonly ImageFixups[];
  readonly interposing: readonly Interposition[];
}

/** The symbol of a target that is in no image's file, with its leading underscore. */
export function listedSymbol(
  { symbols, targetName, targetFlags }: ImageFixups,
  target: number,
): string | undefined {
  return targetFlags[target] & TargetFlag.listed ? symbols[targetName[target]] : undefined;
}
