import {
  type MachO,
  type ObjcCategory,
  type ObjcClass,
  type ObjcMetadata,
  readObjc,
} from "@premain/macho-parser";
import { openImage } from "@premain/macho-parser/phase";
import {
  ABSOLUTE,
  fixupsByImage,
  type ImageFixups,
  type PhaseContext,
  type PlannedImage,
  type PlannedPointer,
  pointerAt,
} from "@premain/phase";

export type Metadata = ObjcMetadata<PlannedPointer>;
export type ClassRecord = ObjcClass<PlannedPointer>;
export type CategoryRecord = ObjcCategory<PlannedPointer>;
export type ClassPointer = ClassRecord["superclass"];

/** A class that a pointer leads to. A system class, or one that could not be bound, has only a name. */
export interface ClassTarget {
  readonly storedName: string;
  readonly image: number;
  readonly record?: ClassRecord;
}

const CLASS_SYMBOL_PREFIX = "_OBJC_CLASS_$_";
const SWIFT_STABLE_ABI = 7;

/** By record offset. They are the same in every program that links the file, and slow to decode. */
const methodNamesByFile = new WeakMap<MachO, Map<number, string[]>>();

/** The Objective-C metadata of all the process's images, read through the fixup plans as each is needed. */
export class ProcessMetadata {
  readonly images: readonly PlannedImage[];
  readonly #context: PhaseContext<"image-loader" | "fixup">;
  readonly #fixups: Map<number, ImageFixups>;
  readonly #read = new Map<number, Metadata | undefined>();

  constructor(context: PhaseContext<"image-loader" | "fixup">) {
    this.images = context.plans["image-loader"].images;
    this.#context = context;
    this.#fixups = fixupsByImage(context);
  }

  of(image: number): Metadata | undefined {
    if (!this.#read.has(image)) {
      const fixups = this.#fixups.get(image);
      const file = fixups && openImage(this.#context.files, this.images[image]);
      const pointers = (offset: number): ClassPointer => {
        const pointer = fixups && pointerAt(fixups, offset);
        return pointer?.image === image ? pointer.offset : pointer;
      };
      this.#read.set(image, file && readObjc(file, pointers));
    }
    return this.#read.get(image);
  }

  /** The signed names of a class's or a category's methods. */
  methodNames(image: number, record: ClassRecord | CategoryRecord): readonly string[] {
    const file = openImage(this.#context.files, this.images[image]);
    const known = (file && methodNamesByFile.get(file)) ?? new Map<number, string[]>();
    const names = known.get(record.offset) ?? signedMethods(record).map(({ name }) => name);
    if (file) methodNamesByFile.set(file, known.set(record.offset, names));
    return names;
  }

  /** Follows a pointer that is stored in `image`. Gives nothing for null, which a missing weak import is too. */
  classAt(image: number, pointer: ClassPointer): ClassTarget | undefined {
    const target: PlannedPointer | undefined =
      typeof pointer === "number" ? { image, offset: pointer } : pointer;
    if (!target || target.image === ABSOLUTE) return undefined;
    const record = this.of(target.image)?.classAt(target.offset);
    const storedName = record?.name ?? target.symbol?.replace(CLASS_SYMBOL_PREFIX, "") ?? "";
    return { storedName, image: target.image, record };
  }

  /** The class and its superclasses, as far as they can be followed. */
  lineage(start: ClassTarget): ClassTarget[] {
    const seen = new Map<string, ClassTarget>();
    for (
      let cls: ClassTarget | undefined = start;
      cls;
      cls = cls.record && this.classAt(cls.image, cls.record.superclass)
    ) {
      const key = `${cls.image}:${cls.record?.offset}`;
      if (seen.has(key)) break;
      seen.set(key, cls);
    }
    return [...seen.values()];
  }

  /** Whether the runtime will ignore the class, because a weakly linked superclass is missing. */
  isOrphan(cls: ClassTarget): boolean {
    const top = this.lineage(cls).at(-1)?.record;
    return top !== undefined && !top.isRoot;
  }

  isStableSwift({ image, record }: ClassTarget): boolean {
    // Swift that can run on older systems sets the legacy bit, and the runtime corrects it.
    return (
      record?.swift !== undefined && (this.of(image)?.imageInfo.swiftAbiVersion ?? 0) >= SWIFT_STABLE_ABI
    );
  }
}

export interface SignedMethod {
  /** The selector, with `-` or `+` in front. */
  readonly name: string;
  readonly implementation?: number;
}

export function signedMethods({ methods, classMethods }: ClassRecord | CategoryRecord): SignedMethod[] {
  return [
    ...methods.map(({ name, implementation }) => ({ name: `-${name}`, implementation })),
    ...classMethods.map(({ name, implementation }) => ({ name: `+${name}`, implementation })),
  ];
}
