// Checks the arrows between packages: what each may depend on, and that it declares all that it imports.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";

const READERS = ["macho-parser", "app-bundle"];
const PHASES = ["image-loader", "fixup", "objc-runtime", "initializers", "uikit-lifecycle"];
const MODELS = ["libsystem", "foundation", "swift"];

/** Phases and models meet only through `phase`, so any one can be installed alone or replaced. */
const ALLOWED: Readonly<Record<string, readonly string[]>> = {
  phase: [],
  arm64: [],
  "macho-parser": ["phase"],
  vfs: ["phase", "macho-parser"],
  kernel: ["phase", "arm64"],
  "app-bundle": ["phase", "vfs", "macho-parser"],
  ...Object.fromEntries([...PHASES, ...MODELS, "profiler"].map((name) => [name, ["phase", ...READERS]])),
  composer: ["phase", "kernel", "vfs", ...READERS, ...PHASES, ...MODELS],
  cli: ["phase", "composer", "profiler", "vfs", ...READERS],
};

/** The build replaces these with what they compute, so they may use development dependencies. */
const RUN_AT_BUILD_TIME = [resolve("packages/profiler/src/html/assets.ts")];

function* problemsOf(name: string): Generator<string> {
  const source = resolve("packages", name, "src");
  const manifest = JSON.parse(readFileSync(join(source, "../package.json"), "utf8"));
  // The command is a bundle, so all that it imports is a build-time dependency.
  const declared = Object.keys((name === "cli" ? manifest.devDependencies : manifest.dependencies) ?? {});
  if (!(name in ALLOWED)) yield `${name} has no rule in ${import.meta.url}`;
  for (const dependency of declared.filter((each) => each.startsWith("@premain/"))) {
    if (!ALLOWED[name]?.includes(dependency.slice("@premain/".length)))
      yield `${name} may not depend on ${dependency}`;
  }

  const unused = new Set(declared.filter((each) => each.startsWith("@premain/")));
  for (const file of readdirSync(source, { recursive: true, encoding: "utf8" }).filter((each) =>
    each.endsWith(".ts"),
  )) {
    const path = join(source, file);
    if (RUN_AT_BUILD_TIME.includes(path)) continue;
    for (const { fileName: specifier } of ts.preProcessFile(readFileSync(path, "utf8"), true, true)
      .importedFiles) {
      const where = relative(".", path);
      if (specifier.startsWith(".")) {
        if (!resolve(dirname(path), specifier).startsWith(dirname(source)))
          yield `${where} reaches outside its package, to ${specifier}`;
      } else if (!isBuiltin(specifier)) {
        const dependency = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
        unused.delete(dependency);
        if (!declared.includes(dependency))
          yield `${where} imports ${dependency}, which ${name} does not declare`;
      }
    }
  }
  for (const dependency of unused) yield `${name} declares ${dependency}, and does not import it`;
}

const names = readdirSync("packages");
const problems = names.flatMap((name) => [...problemsOf(name)]);
console.log(
  problems.length === 0
    ? `The dependencies of ${names.length} packages follow the rules.`
    : problems.join("\n"),
);
process.exitCode = problems.length === 0 ? 0 : 1;
