// Text-based stubs (.tbd): YAML in versions 1 to 4, and JSON in version 5.
import { defineMappingTag, FAILSAFE_SCHEMA, loadAll, mapTag } from "js-yaml";

/** Part of a stub, for some of its targets. A target is `arm64-ios`, or in versions 1 to 3 an architecture alone. */
export interface StubSection {
  readonly targets: readonly string[];
  readonly symbols: ReadonlySet<string>;
  readonly reexports: readonly string[];
}

export interface Stub {
  readonly installName: string;
  readonly targets: readonly string[];
  readonly sections: readonly StubSection[];
}

type Node = Readonly<Record<string, unknown>>;

const isNode = (value: unknown): value is Node =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const nodes = (value: unknown): Node[] => [value].flat().filter(isNode);
const strings = (value: unknown): string[] => [value].flat().filter((each) => typeof each === "string");

/** The linker symbols behind each kind of entry, by the keys of the YAML and the JSON forms. */
const PREFIXES: readonly [keys: string, prefixes: readonly string[]][] = [
  ["symbols weak-symbols weak-def-symbols thread-local-symbols global weak thread_local", [""]],
  ["objc-classes objc_class", ["_OBJC_CLASS_$_", "_OBJC_METACLASS_$_"]],
  ["objc-eh-types objc_eh_type", ["_OBJC_EHTYPE_$_"]],
  ["objc-ivars objc_ivar", ["_OBJC_IVAR_$_"]],
];

/** Gives each library in the file. Throws the YAML reader's error if the file is not well formed. JSON is YAML too. */
export function parseStubs(text: string): Stub[] {
  const schema = FAILSAFE_SCHEMA.withTags(
    defineMappingTag("!tapi-tbd", { ...mapTag, matchByTagPrefix: true }),
  );
  return nodes(loadAll(text, { schema, maxAliases: 0 })).flatMap((document) =>
    "main_library" in document
      ? nodes([document.main_library, document.libraries].flat()).map(fromJson)
      : [fromYaml(document)],
  );
}

function symbolsOf(entries: Node, underscored: boolean): string[] {
  return PREFIXES.flatMap(([keys, prefixes]) =>
    keys
      .split(" ")
      .flatMap((key) => strings(entries[key]))
      .flatMap((name) =>
        prefixes.map((prefix) => prefix + (prefix && underscored ? name.replace(/^_/, "") : name)),
      ),
  );
}

function fromYaml(document: Node): Stub {
  // Versions 1 and 2 write an Objective-C name with a leading underscore, and version 3 cannot be told from them here.
  const oldStyle = "archs" in document;
  const sections = nodes([document.exports, document.reexports, document["reexported-libraries"]].flat()).map(
    (section) => ({
      targets: strings(section.targets ?? section.archs),
      symbols: new Set([...symbolsOf(section, false), ...(oldStyle ? symbolsOf(section, true) : [])]),
      reexports: strings(section.libraries ?? section["re-exports"]),
    }),
  );
  return {
    installName: strings(document["install-name"])[0],
    targets: strings(document.targets ?? document.archs),
    sections,
  };
}

function fromJson(library: Node): Stub {
  const targets = nodes(library.target_info).flatMap(({ target }) => strings(target));
  const sections = nodes(
    [library.exported_symbols, library.reexported_symbols, library.reexported_libraries].flat(),
  ).map((section) => ({
    targets: section.targets === undefined ? targets : strings(section.targets),
    symbols: new Set(nodes([section.text, section.data]).flatMap((entries) => symbolsOf(entries, false))),
    reexports: strings(section.names),
  }));
  return { installName: strings(nodes(library.install_names).at(0)?.name)[0], targets, sections };
}
