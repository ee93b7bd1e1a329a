import {
  type ObjcIvar,
  type ObjcMethod,
  type ObjcProperty,
  readIvars,
  readMethods,
  readProperties,
  readProtocolList,
} from "./lists.ts";
import type { Pointer } from "./pointers.ts";
import type { ObjcReader } from "./reader.ts";

const RO_META = 1 << 0;
const RO_ROOT = 1 << 1;
const RO_HAS_SWIFT_INITIALIZER = 1 << 6;
const SWIFT_LEGACY = 1;
const SWIFT_STABLE = 2;

/** A structure of objc4's `objc-runtime-new.h`. Each field is read when it is asked for. */
abstract class ObjcRecord<Foreign> {
  /** From the image base. */
  readonly offset: number;
  protected readonly reader: ObjcReader<Foreign>;

  constructor(reader: ObjcReader<Foreign>, offset: number) {
    this.reader = reader;
    this.offset = offset;
  }

  /** Where the pointer-sized field with this index lies. */
  protected field(index: number): number {
    return this.offset + index * this.reader.pointerSize;
  }
}

/** `objc_class` with its `class_ro_t`. A metaclass is one too, and holds the class methods. */
export class ObjcClass<Foreign> extends ObjcRecord<Foreign> {
  /** The data pointer, whose low bits mark Swift classes. */
  get #bits(): number {
    return this.reader.required(this.field(4), "a class's data");
  }

  get #readOnly(): number {
    const bits = this.#bits;
    return bits - (bits % this.reader.pointerSize);
  }

  /** Three 32-bit fields come first, padded to four in 64-bit images. */
  #readOnlyField(index: number): number {
    const word = this.reader.pointerSize;
    return this.#readOnly + (word === 8 ? 16 : 12) + index * word;
  }

  get name(): string {
    return this.reader.string(this.#readOnlyField(1));
  }

  get isa(): Pointer<Foreign> {
    return this.reader.pointer(this.field(0));
  }

  /** The metaclass, unless it is in another image, as a metaclass's own usually is. */
  get metaclass(): ObjcClass<Foreign> | undefined {
    const { isa } = this;
    return typeof isa === "number" ? new ObjcClass(this.reader, isa) : undefined;
  }

  get superclass(): Pointer<Foreign> {
    return this.reader.pointer(this.field(1));
  }

  /** The `RO_*` bits. */
  get flags(): number {
    return this.reader.u32(this.#readOnly);
  }

  get isMetaclass(): boolean {
    return (this.flags & RO_META) !== 0;
  }

  get isRoot(): boolean {
    return (this.flags & RO_ROOT) !== 0;
  }

  /** Whether Swift's runtime, and not Objective-C's, must realize the class. */
  get hasSwiftInitializer(): boolean {
    return (this.flags & RO_HAS_SWIFT_INITIALIZER) !== 0;
  }

  /** Swift that can run before the stable ABI's systems sets the `legacy` bit, whatever its version. */
  get swift(): "stable" | "legacy" | undefined {
    const bits = this.#bits;
    if (bits & SWIFT_STABLE) return "stable";
    return bits & SWIFT_LEGACY ? "legacy" : undefined;
  }

  get instanceStart(): number {
    return this.reader.u32(this.#readOnly + 4);
  }

  get instanceSize(): number {
    return this.reader.u32(this.#readOnly + 8);
  }

  get methods(): ObjcMethod[] {
    return readMethods(this.reader, this.#readOnlyField(2));
  }

  get classMethods(): ObjcMethod[] {
    return this.metaclass?.methods ?? [];
  }

  get protocols(): Pointer<Foreign>[] {
    return readProtocolList(this.reader, this.#readOnlyField(3));
  }

  get ivars(): ObjcIvar[] {
    return readIvars(this.reader, this.#readOnlyField(4));
  }

  get properties(): ObjcProperty[] {
    return readProperties(this.reader, this.#readOnlyField(6));
  }

  get classProperties(): ObjcProperty[] {
    return this.metaclass?.properties ?? [];
  }
}

/** `category_t`. */
export class ObjcCategory<Foreign> extends ObjcRecord<Foreign> {
  readonly #hasClassProperties: boolean;

  constructor(reader: ObjcReader<Foreign>, offset: number, hasClassProperties: boolean) {
    super(reader, offset);
    this.#hasClassProperties = hasClassProperties;
  }

  get name(): string {
    return this.reader.string(this.field(0));
  }

  /** The class that it extends. For a category of `__objc_catlist2` this is a Swift stub, and no class. */
  get target(): Pointer<Foreign> {
    return this.reader.pointer(this.field(1));
  }

  get methods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(2));
  }

  get classMethods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(3));
  }

  get protocols(): Pointer<Foreign>[] {
    return readProtocolList(this.reader, this.field(4));
  }

  get properties(): ObjcProperty[] {
    return readProperties(this.reader, this.field(5));
  }

  get classProperties(): ObjcProperty[] {
    return this.#hasClassProperties ? readProperties(this.reader, this.field(6)) : [];
  }
}

/** `protocol_t`. */
export class ObjcProtocol<Foreign> extends ObjcRecord<Foreign> {
  get name(): string {
    return this.reader.string(this.field(1));
  }

  get protocols(): Pointer<Foreign>[] {
    return readProtocolList(this.reader, this.field(2));
  }

  get methods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(3));
  }

  get classMethods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(4));
  }

  get optionalMethods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(5));
  }

  get optionalClassMethods(): ObjcMethod[] {
    return readMethods(this.reader, this.field(6));
  }

  get properties(): ObjcProperty[] {
    return readProperties(this.reader, this.field(7));
  }

  /** The structure has grown over time, and records its size in the 32 bits after `properties`. */
  get classProperties(): ObjcProperty[] {
    const field = this.field(10) + 8;
    return this.offset + this.reader.u32(this.field(8)) > field ? readProperties(this.reader, field) : [];
  }
}
