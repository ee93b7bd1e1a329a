export interface PlannedLoad {
  readonly kind: "class-load" | "category-load";
  /** `+[Class load]` or `+[Class(Category) load]`. */
  readonly name: string;
}

/** A list of names as one string, each followed by a NUL, which loads much faster than an array. */
export type NameList = string;

/** Names that can be looked up without being loaded, as in a closure's own selector table. */
export interface NameTable {
  readonly names: NameList;
  /** Where each name starts, and then where the list ends. */
  readonly starts: Uint32Array;
  /** A hash table of name indices plus one. */
  readonly slots: Uint32Array;
}

/** What a class or a category adds to a class. */
export interface MethodOutline {
  readonly className: string;
  /** Absent for a root class and for a category. */
  readonly superclass?: string;
  /** Selectors, each with `-` or `+` in front. */
  readonly methods: readonly string[];
}

export interface ImageObjc {
  readonly image: number;
  readonly counts: { readonly classes: number; readonly categories: number; readonly selectors: number };
  /** In running order. */
  readonly loads: readonly PlannedLoad[];
  /** Encryption or damage hides some of the metadata, so what is not listed here may still exist. */
  readonly incomplete: boolean;

  /** The reference at `selectorAt[i]` points to `selectorTo[i]`, and is selector `selectorIndex[i]` of the plan. */
  readonly selectorAt: Uint32Array;
  readonly selectorTo: Uint32Array;
  readonly selectorIndex: Uint32Array;
  /** Offsets, in list order. */
  readonly classes: Uint32Array;
  /** As stored, so a Swift class's is mangled. */
  readonly classNames: NameList;
  /** The classes whose superclass is a weak import, and so may be missing. */
  readonly weakSubclasses: Uint32Array;
  readonly protocols: Uint32Array;
  readonly protocolNames: NameList;
  readonly categories: Uint32Array;
  readonly nonLazyClasses: Uint32Array;
  readonly nonLazyCategories: Uint32Array;
  /** Only when the purpose is `check`. */
  readonly outlines?: readonly MethodOutline[];
}

export interface ObjcPlan {
  /** One for each new image that has Objective-C metadata. */
  readonly images: readonly ImageObjc[];
  /** The names of the selectors that those images refer to, each once. */
  readonly selectors: NameTable;
}

export function splitNames(list: NameList): string[] {
  const names = list.split("\0");
  names.pop();
  return names;
}

/** The name that a Swift class or protocol written as `Module.Name` is stored under. Any other name is its own. */
export function mangledSwiftName(name: string, kind: "class" | "protocol" = "class"): string {
  const match = /^([^.]+)\.([^.]+)$/.exec(name);
  if (!match) return name;
  const counted = (part: string): string => `${new TextEncoder().encode(part).length}${part}`;
  const path = (match[1] === "Swift" ? "s" : counted(match[1])) + counted(match[2]);
  return kind === "class" ? `_TtC${path}` : `_TtP${path}_`;
}

/** Whether one of the plan's images defines the class, or `undefined` when some of their classes cannot be read. */
export function definesClass({ images }: ObjcPlan, name: string): boolean | undefined {
  const spellings = [name, mangledSwiftName(name)].map((spelling) => `\0${spelling}\0`);
  if (images.some(({ classNames }) => spellings.some((spelling) => `\0${classNames}`.includes(spelling))))
    return true;
  return images.some(({ incomplete }) => incomplete) ? undefined : false;
}

/**
 * Whether the program's own code gives a class a method, such as `-viewDidLoad`: in the class, a superclass or a
 * category on either. With no `className`, any class counts. Gives `undefined` when the plan cannot tell, because
 * the metadata is encrypted or its purpose is not `check`.
 */
export function implementsMethod(
  { images }: ObjcPlan,
  method: string,
  className?: string,
): boolean | undefined {
  const outlines = images.flatMap((image) => image.outlines ?? []);
  const lineage = new Set(className === undefined ? [] : [className, mangledSwiftName(className)]);
  for (const name of lineage) {
    for (const { className: owner, superclass } of outlines) {
      if (owner === name && superclass !== undefined) lineage.add(superclass);
    }
  }
  // A system superclass ends the chain that can be seen, but every such class descends from NSObject.
  lineage.add("NSObject");
  const counts = (outline: MethodOutline): boolean =>
    className === undefined || lineage.has(outline.className);
  if (outlines.some((outline) => counts(outline) && outline.methods.includes(method))) return true;
  return images.some((image) => image.incomplete || !image.outlines) ? undefined : false;
}
