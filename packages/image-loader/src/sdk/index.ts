import { posix } from "node:path";
import { type Files, InputError, type Sdk, type SdkClient } from "@premain/phase";
import { parseStubs, type Stub } from "./text-stub.ts";

/** What a library exports for one target, re-exports included. */
interface Surface {
  readonly symbols: readonly ReadonlySet<string>[];
  /** Symbols that moved between libraries. A device still finds them where a program expects. */
  readonly moved: ReadonlySet<string>;
  /** Whether every library that it re-exports has a stub too. */
  readonly complete: boolean;
}

/** The last field of a linker directive, such as `$ld$add$os10.4$_symbol`. An Objective-C name holds a `$` itself. */
const DIRECTIVE_SYMBOL = /\$(_OBJC_[A-Z]+_\$[^$]+|[^$]+)\$?$/;

/** Reads an SDK's text stubs on demand: a whole SDK, or just a folder of `.tbd` files. */
export function openSdk(files: Files, root: string): Sdk {
  const stubs = new Map<string, Stub | undefined>();
  const surfaces = new Map<string, Surface | undefined>();

  const readFile = (path: string): Stub | undefined => {
    const bytes = files.read(path);
    if (!bytes) return undefined;
    try {
      const all = parseStubs(new TextDecoder().decode(bytes));
      for (const stub of all) if (!stubs.get(stub.installName)) stubs.set(stub.installName, stub);
      return all.at(0);
    } catch (error) {
      throw new InputError(
        `The SDK's ${posix.relative(root, path)} is not a text stub: ${String((error as Error).message).split("\n")[0]}`,
      );
    }
  };

  const entries = files.list(root) ?? [];
  const loose = entries.filter((name) => name.endsWith(".tbd") && !name.startsWith("._"));
  if (loose.length === 0 && !entries.includes("usr") && !entries.includes("System")) {
    throw new InputError("The --sdk folder has no .tbd files, and no usr or System folder");
  }
  for (const name of loose) readFile(`${root}/${name}`);

  const stubFor = (library: string): Stub | undefined => {
    if (!stubs.has(library)) stubs.set(library, readFile(root + library.replace(/(\.dylib)?$/, ".tbd")));
    return stubs.get(library);
  };

  const surfaceOf = (library: string, client: SdkClient): Surface | undefined => {
    const symbols: ReadonlySet<string>[] = [];
    const family = new Set([library]);
    let complete = true;
    for (const member of family) {
      const stub = stubFor(member);
      if (!stub?.targets.some((target) => serves(target, client))) {
        if (member === library) return undefined;
        complete = false;
      }
      for (const section of stub?.sections ?? []) {
        if (!section.targets.some((target) => serves(target, client))) continue;
        symbols.push(section.symbols);
        for (const child of section.reexports) family.add(child);
      }
    }
    const directives = symbols.flatMap((set) => [...set].filter((name) => name.startsWith("$ld$")));
    return {
      symbols,
      complete,
      moved: new Set(directives.flatMap((name) => DIRECTIVE_SYMBOL.exec(name)?.[1] ?? [])),
    };
  };

  return {
    has: (library) => stubFor(library) !== undefined,
    exports(library, symbol, client) {
      const key = `${library} ${client.arch} ${client.platform}`;
      if (!surfaces.has(key)) surfaces.set(key, surfaceOf(library, client));
      const surface = surfaces.get(key);
      if (surface?.symbols.some((set) => set.has(symbol))) return true;
      return surface?.complete && !surface.moved.has(symbol) ? false : undefined;
    },
  };
}

/** arm64 and arm64e export the same names, and many stubs list only one of them. */
function serves(target: string, { arch, platform }: SdkClient): boolean {
  const [targetArch, ...system] = target.split("-");
  const wanted = platform.toLowerCase().replace("visionos", "xros");
  const family = (name: string): string => name.replace(/^arm64e$/, "arm64").replace(/^x86_64h$/, "x86_64");
  return family(targetArch) === family(arch) && (system.length === 0 || system.join("-") === wanted);
}
