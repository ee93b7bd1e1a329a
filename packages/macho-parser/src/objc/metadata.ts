import type { Section } from "../commands/segment.ts";
import type { MachO } from "../macho.ts";
import { filePointers, type ImportedPointer, type Pointer, type PointerSource } from "./pointers.ts";
import { ObjcReader } from "./reader.ts";
import { ObjcCategory, ObjcClass, ObjcProtocol } from "./records.ts";

/** The sections that are arrays of pointers, without their `__objc_` prefix. */
export type ObjcList =
  | "classlist"
  | "nlclslist"
  | "catlist"
  | "catlist2"
  | "nlcatlist"
  | "protolist"
  | "selrefs"
  | "classrefs"
  | "superrefs"
  | "protorefs";

/** `objc_image_info`. */
export interface ObjcImageInfo {
  readonly flags: number;
  /** 0 without Swift, and 7 for the stable ABI. */
  readonly swiftAbiVersion: number;
  /** The Swift compiler's version, packed like an OS version. 0 before Swift 5. */
  readonly swiftVersion: number;
}

/** An entry of a reference section: where it lies, and what it holds. */
export interface ObjcReference<Target> {
  readonly offset: number;
  readonly target: Target;
}

const HAS_CATEGORY_CLASS_PROPERTIES = 1 << 6;

/**
 * The Objective-C 2 metadata of a linked image. In a FairPlay-encrypted image, a name that cannot be read is
 * `<encrypted 0x…>`, and a method list that cannot be read is empty.
 */
export class ObjcMetadata<Foreign> {
  readonly imageInfo: ObjcImageInfo;
  readonly #reader: ObjcReader<Foreign>;

  constructor(image: MachO, imageInfo: Section, pointers: PointerSource<Foreign>) {
    const flags = image.contents(imageInfo).u32(4);
    this.imageInfo = { flags, swiftAbiVersion: (flags >>> 8) & 0xff, swiftVersion: (flags >>> 16) << 8 };
    this.#reader = new ObjcReader(image, pointers);
  }

  /** How many entries a list has, without reading them. */
  count(list: ObjcList): number {
    const { image, pointerSize } = this.#reader;
    const section = dataSection(image, list);
    return section ? Math.floor(image.contents(section).length / pointerSize) : 0;
  }

  /** `nlclslist` has the non-lazy ones: those with `+load`. */
  classes(list: "classlist" | "nlclslist" = "classlist"): ObjcClass<Foreign>[] {
    return this.#definitions(list).map((offset) => this.classAt(offset));
  }

  /** `nlcatlist` has those with `+load`; `catlist2` those on Swift stub classes, which `catlist` leaves out. */
  categories(list: "catlist" | "nlcatlist" | "catlist2" = "catlist"): ObjcCategory<Foreign>[] {
    const hasClassProperties = (this.imageInfo.flags & HAS_CATEGORY_CLASS_PROPERTIES) !== 0;
    return this.#definitions(list).map(
      (offset) => new ObjcCategory(this.#reader, offset, hasClassProperties),
    );
  }

  protocols(): ObjcProtocol<Foreign>[] {
    return this.#definitions("protolist").map((offset) => this.protocolAt(offset));
  }

  selectorReferences(): ObjcReference<string>[] {
    return this.#slots("selrefs", (offset) => ({ offset, target: this.#reader.string(offset) }));
  }

  /** The raw entries of any list, such as `classrefs`, `superrefs` or `protorefs`. */
  references(list: ObjcList): ObjcReference<Pointer<Foreign>>[] {
    return this.#slots(list, (offset) => ({ offset, target: this.#reader.pointer(offset) }));
  }

  classAt(offset: number): ObjcClass<Foreign> {
    return new ObjcClass(this.#reader, offset);
  }

  protocolAt(offset: number): ObjcProtocol<Foreign> {
    return new ObjcProtocol(this.#reader, offset);
  }

  #slots<Entry>(list: ObjcList, read: (offset: number) => Entry): Entry[] {
    const { image, pointerSize } = this.#reader;
    const start = (dataSection(image, list)?.address ?? 0) - image.preferredAddress;
    return this.#reader.array(start, this.count(list), pointerSize, read);
  }

  /** An entry that is null, or was coalesced with another image's, defines nothing here. */
  #definitions(list: ObjcList): number[] {
    return this.#slots(list, (slot) => this.#reader.local(slot)).filter((offset) => offset !== undefined);
  }
}

function dataSection(image: MachO, name: ObjcList | "imageinfo"): Section | undefined {
  const sectionName = `__objc_${name}`;
  return image.sections.find(
    (section) => section.name === sectionName && section.segmentName.startsWith("__DATA"),
  );
}

/**
 * An image's Objective-C metadata, or `undefined` if it has none that is linked. Pointers come from the image's
 * own fixups, unless a loader that knows more supplies them.
 */
export function readObjc(image: MachO): ObjcMetadata<ImportedPointer> | undefined;
export function readObjc<Foreign>(
  image: MachO,
  pointers: PointerSource<Foreign>,
): ObjcMetadata<Foreign> | undefined;
export function readObjc(image: MachO, pointers?: PointerSource<unknown>): ObjcMetadata<unknown> | undefined {
  const imageInfo = dataSection(image, "imageinfo");
  if (!imageInfo || !["execute", "dylib", "bundle"].includes(image.header.fileType)) return undefined;
  return new ObjcMetadata(image, imageInfo, pointers ?? filePointers(image));
}
