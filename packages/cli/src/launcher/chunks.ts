import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

/** Beside each chunk that the build ran, V8's bytecode for it. */
export const CACHE_SUFFIX = ".v8";

/**
 * Loads the bundle's CommonJS chunks with the bytecode that the build saved, since parsing them would take
 * longer than a small launch. Another version of V8 refuses the bytecode and parses as usual.
 * Returns each loaded chunk's script, by path.
 */
export function runBundle(folder: string, entry: string): ReadonlyMap<string, Script> {
  const scripts = new Map<string, Script>();
  const modules = new Map<string, { exports: unknown }>();
  const requireBuiltin = createRequire(join(folder, entry));
  // A script that is compiled by hand cannot use import() itself.
  const importModule = (url: string): Promise<unknown> => import(url);

  function load(specifier: string): unknown {
    if (!specifier.startsWith("./")) return requireBuiltin(specifier);
    const loaded = modules.get(specifier);
    if (loaded) return loaded.exports;
    const module = { exports: {} };
    modules.set(specifier, module);
    const filename = join(folder, specifier);
    const source = `(function (exports, require, module, __filename, importModule) {${readFileSync(filename, "utf8")}\n})`;
    const cachedData = existsSync(filename + CACHE_SUFFIX)
      ? readFileSync(filename + CACHE_SUFFIX)
      : undefined;
    const script = new Script(source, { filename, cachedData });
    scripts.set(filename, script);
    script.runInThisContext()(module.exports, load, module, filename, importModule);
    return module.exports;
  }
  load(`./${entry}`);
  return scripts;
}
