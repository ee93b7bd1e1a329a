import {
  formatVersion,
  hex,
  type ImportedPointer,
  type MachO,
  type ObjcCategory,
  type ObjcClass,
  type ObjcIvar,
  type ObjcMetadata,
  type ObjcMethod,
  type ObjcProtocol,
  type Pointer,
  readObjc,
} from "@premain/macho-parser";
import type { Output } from "./output.ts";
import { each, notes, type Report, type View } from "./view.ts";

type Target = Pointer<ImportedPointer>;
type Definition = ObjcClass<ImportedPointer> | ObjcCategory<ImportedPointer> | ObjcProtocol<ImportedPointer>;

interface Method extends Pick<ObjcMethod, "name" | "types"> {
  readonly address?: string;
}

/** What classes, categories and protocols all have. Only a class has `ivars`. */
interface Members extends Pick<Definition, "name" | "properties" | "classProperties"> {
  readonly protocols: readonly (string | undefined)[];
  readonly methods: readonly Method[];
  readonly classMethods: readonly Method[];
  readonly ivars?: readonly ObjcIvar[];
}

interface DescribedClass extends Members {
  readonly superclass?: string;
  readonly swift: boolean;
  readonly nonLazy: boolean;
  readonly instanceSize: number;
}

interface DescribedCategory extends Members {
  readonly class?: string;
  readonly nonLazy: boolean;
}

interface DescribedProtocol extends Members {
  readonly optionalMethods: readonly Method[];
  readonly optionalClassMethods: readonly Method[];
}

const SYMBOL_PREFIX = /^_+OBJC_(CLASS|METACLASS|PROTOCOL)_\$_/;

/** Turns the parser's lazy records into plain data. */
class Describer {
  readonly #image: MachO;
  readonly #objc: ObjcMetadata<ImportedPointer>;

  constructor(image: MachO, objc: ObjcMetadata<ImportedPointer>) {
    this.#image = image;
    this.#objc = objc;
  }

  classes(): Generator<DescribedClass> {
    const nonLazy = new Set(this.#objc.classes("nlclslist").map(({ offset }) => offset));
    return each(this.#objc.classes(), (record) => ({
      ...this.#members(record),
      superclass: this.#className(record.superclass),
      swift: record.swift !== undefined,
      nonLazy: nonLazy.has(record.offset),
      instanceSize: record.instanceSize,
      ivars: record.ivars,
    }));
  }

  *categories(): Generator<DescribedCategory> {
    const nonLazy = new Set(this.#objc.categories("nlcatlist").map(({ offset }) => offset));
    for (const list of ["catlist", "catlist2"] as const) {
      yield* each(this.#objc.categories(list), (record) => ({
        ...this.#members(record),
        class: list === "catlist" ? this.#className(record.target) : this.#stubName(record.target),
        nonLazy: nonLazy.has(record.offset),
      }));
    }
  }

  protocols(): Generator<DescribedProtocol> {
    return each(this.#objc.protocols(), (record) => ({
      ...this.#members(record),
      optionalMethods: this.#methods(record.optionalMethods),
      optionalClassMethods: this.#methods(record.optionalClassMethods),
    }));
  }

  #members(record: Definition): Members {
    return {
      name: record.name,
      protocols: record.protocols.map((target) =>
        this.#name(target, (offset) => this.#objc.protocolAt(offset).name),
      ),
      methods: this.#methods(record.methods),
      classMethods: this.#methods(record.classMethods),
      properties: record.properties,
      classProperties: record.classProperties,
    };
  }

  #methods(methods: readonly ObjcMethod[]): Method[] {
    return methods.map(({ name, types, implementation }) => ({
      name,
      types,
      address: implementation === undefined ? undefined : hex(this.#image.preferredAddress + implementation),
    }));
  }

  #name(target: Target, localName: (offset: number) => string): string | undefined {
    return typeof target === "number" ? localName(target) : target?.symbol.replace(SYMBOL_PREFIX, "");
  }

  #className(target: Target): string | undefined {
    return this.#name(target, (offset) => this.#objc.classAt(offset).name);
  }

  /** A Swift stub has no name until Swift's runtime has made its class. */
  #stubName(target: Target): string | undefined {
    return this.#name(target, (offset) => `<Swift stub ${hex(this.#image.preferredAddress + offset)}>`);
  }
}

function printMethods(output: Output, sign: "+" | "-", methods: readonly Method[], optional = false): void {
  for (const { name, types, address } of methods) {
    output.line(`  ${address ? `${address}  ` : ""}${sign}${name}  ${types}${notes(optional && "optional")}`);
  }
}

function printDefinition(output: Output, heading: string, members: Members, remarks = ""): void {
  output.line(
    `${heading}${members.protocols.length > 0 ? ` <${members.protocols.join(", ")}>` : ""}${remarks}`,
  );
  for (const { name, type, offset = "?", size } of members.ivars ?? []) {
    output.line(`  ivar ${name}  ${type} (offset ${offset}, size ${size})`);
  }
  for (const { name, attributes } of members.classProperties)
    output.line(`  @property (class) ${name}  ${attributes}`);
  for (const { name, attributes } of members.properties) output.line(`  @property ${name}  ${attributes}`);
  printMethods(output, "+", members.classMethods);
  printMethods(output, "-", members.methods);
}

function read(image: MachO, report: Report): ObjcMetadata<ImportedPointer> | undefined {
  const note = (code: string, message: string): void => report({ code, severity: "note", message });
  if (image.encryption)
    note("encrypted", "it is encrypted, so some Objective-C names and methods cannot be read");
  if (image.segment("__OBJC")) note("not-checked", "the legacy Objective-C 1 metadata in __OBJC is not read");
  if (image.header.fileType === "object" && image.section("__objc_imageinfo")) {
    note("not-checked", "the Objective-C metadata of an object file is not read until it is linked");
  }
  return readObjc(image);
}

export const objcView: View = {
  json(image, report) {
    const objc = read(image, report);
    const describer = objc && new Describer(image, objc);
    return {
      objc: {
        swiftVersion: objc?.imageInfo.swiftVersion ? formatVersion(objc.imageInfo.swiftVersion) : undefined,
        classList: describer?.classes() ?? [],
        categoryList: describer?.categories() ?? [],
        protocolList: describer?.protocols() ?? [],
        selectorList: each(objc?.selectorReferences() ?? [], ({ target }) => target),
      },
    };
  },
  text(image, output, report) {
    const objc = read(image, report);
    if (!objc) return;
    const describer = new Describer(image, objc);
    for (const entry of describer.classes()) {
      const heading = `@interface ${entry.name}${entry.superclass === undefined ? "" : ` : ${entry.superclass}`}`;
      printDefinition(output, heading, entry, notes(entry.swift && "Swift", entry.nonLazy && "non-lazy"));
    }
    for (const entry of describer.categories()) {
      printDefinition(
        output,
        `@interface ${entry.class ?? "nil"} (${entry.name})`,
        entry,
        notes(entry.nonLazy && "non-lazy"),
      );
    }
    for (const entry of describer.protocols()) {
      printDefinition(output, `@protocol ${entry.name}`, entry);
      printMethods(output, "+", entry.optionalClassMethods, true);
      printMethods(output, "-", entry.optionalMethods, true);
    }
  },
};
