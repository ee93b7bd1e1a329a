import { type ExportTarget, type MachO, SpecialOrdinal } from "@premain/macho-parser";
import {
  ABSOLUTE,
  type Definition,
  type Dependency,
  LIBSYSTEM,
  type PlannedImage,
  type Sdk,
} from "@premain/phase";

const LIBCXX = "/usr/lib/libc++.1.dylib";
/** Re-exports that lead further than this go round in a circle. */
const MAX_REEXPORT_DEPTH = 64;

export interface Found extends Definition {
  readonly weak?: boolean;
  /** The high word of an absolute value, whose low word is `offset`. */
  readonly high?: number;
  /** The offset of a function that returns the symbol's real address. `offset` is a stub that calls it. */
  readonly resolver?: number;
}

/** A symbol's name, which a trie can match in place without its being decoded. */
export interface Name {
  readonly text: string;
  findIn(image: MachO): ExportTarget | undefined;
}

export function nameOf(text: string): Name {
  return { text, findIn: (image) => image.exports.find(text) };
}

export interface Scope {
  /** By image index. An unloaded image leaves a gap. */
  readonly images: readonly (PlannedImage | undefined)[];
  /** The image's file. A system library has none. */
  open(image: number): MachO | undefined;
  isHidden(image: number): boolean;
  readonly sdk?: Sdk;
  /** Set when the executable is an empty host, so what a plug-in expects of it is not there to be checked. */
  readonly emptyHost?: boolean;
}

/** dyld's symbol lookup, for planning, lazy binding and `dlsym` alike. Make a new one when the images change. */
export class Resolver {
  readonly #scope: Scope;
  /** Inserted libraries, the executable, then the rest in load order. */
  readonly #flatOrder: number[];
  readonly #coalesced = new Map<string, Found | undefined>();
  #weakDefiners: number[] | undefined;

  constructor(scope: Scope) {
    this.#scope = scope;
    const present = scope.images.flatMap((image, index) => (image ? [index] : []));
    const inserted = (index: number): boolean => scope.images[index]?.inserted === true;
    this.#flatOrder = [...present.filter(inserted), ...present.filter((index) => !inserted(index))];
  }

  /** What a bind in `client` refers to. */
  resolve(client: number, ordinal: number, name: Name): Found | undefined {
    switch (ordinal) {
      case SpecialOrdinal.self:
        return this.inImage(client, name);
      case SpecialOrdinal.mainExecutable:
        return this.#scope.emptyHost ? this.#leftToSystem(LIBSYSTEM, name) : this.inImage(0, name);
      case SpecialOrdinal.flat:
        return this.flat(name, client) ?? this.#leftToSystem(LIBSYSTEM, name);
      case SpecialOrdinal.weak:
        return this.coalesce(name) ?? this.inImage(client, name) ?? this.#leftToSystem(LIBCXX, name);
      default: {
        const library = this.#scope.images[client]?.dependencies[ordinal - 1]?.image;
        return library === undefined ? undefined : this.inImage(library, name);
      }
    }
  }

  /** The image's own exports, then those of the libraries that it re-exports, depth first. */
  inImage(image: number, name: Name, depth = 0): Found | undefined {
    const own = this.#own(image, name, depth);
    if (own || this.#isSystem(image)) return own;
    const family = this.#reexported(image);
    // Without an SDK a system library seems to have every name, so the program's own libraries answer first.
    for (const child of family.sort((a, b) => Number(this.#isSystem(a)) - Number(this.#isSystem(b)))) {
      const found = this.#own(child, name, depth);
      if (found) return found;
    }
    return undefined;
  }

  /** The first definition in the program's own images, or in a system library that the SDK says has one. */
  flat(name: Name, client?: number): Found | undefined {
    for (const image of this.#flatOrder) {
      if (image !== client && this.#scope.isHidden(image)) continue;
      if (this.#isSystem(image) && !this.#systemExports(image, name)) continue;
      const found = this.#own(image, name, 0);
      if (found) return found;
    }
    return undefined;
  }

  /** Among images with weak definitions: the first strong definition, or else the first weak one. */
  coalesce(name: Name): Found | undefined {
    if (this.#coalesced.has(name.text)) return this.#coalesced.get(name.text);
    this.#weakDefiners ??= this.#flatOrder.filter(
      (image) => this.#scope.open(image)?.hasFlag("WEAK_DEFINES") && !this.#scope.isHidden(image),
    );
    let winner: Found | undefined;
    for (const image of this.#weakDefiners) {
      const found = this.#own(image, name, 0);
      if (found && (!winner || !found.weak)) winner = found;
      if (winner && !winner.weak) break;
    }
    this.#coalesced.set(name.text, winner);
    return winner;
  }

  /** Whether a link, or a library that it re-exports, failed to load, so that its exports are unknown. */
  isBroken({ image, kind }: Dependency): boolean {
    if (image === undefined) return kind !== "weak";
    return [image, ...this.#reexported(image)].some((member) =>
      this.#scope.images[member]?.dependencies.some(
        (link) => link.kind === "reexport" && link.image === undefined,
      ),
    );
  }

  #isSystem(image: number): boolean {
    return !this.#scope.images[image]?.file;
  }

  #reexported(image: number, seen = new Set<number>([image])): number[] {
    return (this.#scope.images[image]?.dependencies ?? []).flatMap(({ kind, image: child }) => {
      if (kind !== "reexport" || child === undefined || seen.has(child)) return [];
      seen.add(child);
      return [child, ...this.#reexported(child, seen)];
    });
  }

  #own(image: number, name: Name, depth: number): Found | undefined {
    const file = this.#scope.open(image);
    if (!file)
      return this.#systemExports(image, name) === false ? undefined : { image, offset: 0, symbol: name.text };
    const target = name.findIn(file);
    if (!target) return undefined;
    switch (target.kind) {
      case "absolute":
        return {
          image: ABSOLUTE,
          offset: Number(target.value & 0xffff_ffffn),
          high: Number(target.value >> 32n),
        };
      case "resolver":
        return { image, offset: target.offset, weak: target.weak, resolver: target.resolverOffset };
      case "reexport": {
        const library = this.#scope.images[image]?.dependencies[target.ordinal - 1]?.image;
        if (library === undefined || depth === MAX_REEXPORT_DEPTH) return undefined;
        return this.inImage(library, target.importedName ? nameOf(target.importedName) : name, depth + 1);
      }
      default:
        return { image, offset: target.offset, weak: target.weak };
    }
  }

  #systemExports(image: number, name: Name): boolean | undefined {
    const { sdk, images } = this.#scope;
    const client = images[0]?.file;
    return client && sdk?.exports(images[image]?.path ?? "", name.text, client);
  }

  /** For a name that none of the program's images has: the system may have it, unless an SDK rules that out. */
  #leftToSystem(likelyLibrary: string, name: Name): Found | undefined {
    const { images, emptyHost } = this.#scope;
    const system = this.#flatOrder.filter((image) => this.#isSystem(image));
    // System libraries bring others that no plan lists. libSystem brings only the C++ and Objective-C runtimes.
    const mayBeElsewhere = emptyHost || system.length > 1 || /^_+(Z|cxa_|objc_|OBJC_)/.test(name.text);
    const candidates = system.filter((image) => mayBeElsewhere || this.#systemExports(image, name) !== false);
    const image = candidates.find((each) => images[each]?.path === likelyLibrary) ?? candidates.at(0);
    return image === undefined ? undefined : { image, offset: 0, symbol: name.text };
  }
}
