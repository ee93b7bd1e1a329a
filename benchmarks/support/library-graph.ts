import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Builder } from "../../fixtures/tools/builder.ts";

/** Each library imports all the exports of this many others, and binds each import at two places. */
const LINKS = 5;

/** Builds a program that links `libraries` dylibs, with about `binds` binds and as many rebases. Gives its path. */
export function buildLibraryGraph(folder: string, libraries: number, binds: number): string {
  mkdirSync(folder, { recursive: true });
  const build = new Builder(folder, folder);
  const exportsEach = Math.ceil(binds / (libraries * LINKS * 2));
  const symbols = (library: number): string[] =>
    Array.from(
      { length: exportsEach },
      (_, index) => `__ZN7module${library}8Class${index % 97}12function${index}Ev`,
    );
  const name = (library: number): string => `lib${library}.dylib`;

  for (let library = 0; library < libraries; library++) {
    // The first few have too few before them, and bind to those several times over.
    const linked = Array.from(
      { length: library === 0 ? 0 : LINKS },
      (_, link) => (library * 31 + link * 17) % library,
    );
    const pointers = linked.flatMap(symbols).map((symbol) => `.quad ${symbol}, Llocal, ${symbol}, Llocal`);
    const functions = symbols(library).map((symbol) => `.globl ${symbol}\n${symbol}: ret`);
    writeFileSync(
      join(folder, "library.s"),
      [".text\n.p2align 2\nLlocal: ret", ...functions, ".data\n.p2align 3", ...pointers, ""].join("\n"),
    );
    build.dylib(name(library), {
      sources: ["library.s"],
      links: [...new Set(linked)].map(name),
      cflags: ["-Wno-unused-command-line-argument"],
    });
  }
  writeFileSync(join(folder, "main.c"), "int main(void) { return 0; }\n");
  build.executable("main", {
    sources: ["main.c"],
    links: Array.from({ length: libraries }, (_, library) => name(library)),
    rpaths: ["@executable_path"],
  });
  return build.path("main");
}
