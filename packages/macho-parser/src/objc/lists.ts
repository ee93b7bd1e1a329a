import type { Pointer } from "./pointers.ts";
import type { ObjcReader } from "./reader.ts";

export interface ObjcMethod {
  readonly name: string;
  /** The `@encode` string. */
  readonly types: string;
  /** From the image base. A protocol's methods have none. */
  readonly implementation: number | undefined;
}

export interface ObjcIvar {
  readonly name: string;
  readonly type: string;
  /** The place in an instance that the compiler gave it, before the runtime slides it. Swift may leave that open. */
  readonly offset: number | undefined;
  readonly size: number;
  /** In bytes. */
  readonly alignment: number;
}

export interface ObjcProperty {
  readonly name: string;
  readonly attributes: string;
}

type AnyReader = ObjcReader<unknown>;

const RELATIVE_METHODS = 0x8000_0000;
const METHOD_SIZE_MASK = 0xfffc;
const RELATIVE_METHOD_SIZE = 12;
const POINTER_ALIGNED = 0xffff_ffff;

/** The entries of an `entsize_list_tt`: a size, a count, then the entries. */
function entries<Entry>(
  reader: AnyReader,
  list: number,
  size: number,
  minimumSize: number,
  read: (entry: number) => Entry,
): Entry[] {
  const count = reader.u32(list + 4);
  if (count > 0 && size < minimumSize)
    throw reader.malformed(`a list has entries of only ${size} bytes`, list);
  return reader.array(list + 8, count, size, read);
}

/** Here and below, `field` is where the pointer to the list lies. */
export function readMethods(reader: AnyReader, field: number): ObjcMethod[] {
  const list = reader.local(field);
  if (list === undefined || reader.isEncrypted(list)) return [];
  const header = reader.u32(list);
  const size = header & METHOD_SIZE_MASK;
  if (header & RELATIVE_METHODS) {
    return entries(reader, list, size, RELATIVE_METHOD_SIZE, (entry) => readRelativeMethod(reader, entry));
  }
  const word = reader.pointerSize;
  return entries(reader, list, size, 3 * word, (entry) => ({
    name: reader.string(entry),
    types: reader.string(entry + word),
    implementation: reader.local(entry + 2 * word),
  }));
}

/** Outside the shared cache, the name leads to a selector reference and not to the text. */
function readRelativeMethod(reader: AnyReader, entry: number): ObjcMethod {
  const types = reader.relative(entry + 4);
  return {
    name: reader.string(reader.relative(entry) ?? entry),
    types: types === undefined ? "" : reader.text(types),
    implementation: reader.relative(entry + 8),
  };
}

export function readIvars(reader: AnyReader, field: number): ObjcIvar[] {
  const list = reader.local(field);
  if (list === undefined) return [];
  const word = reader.pointerSize;
  return entries(reader, list, reader.u32(list), 3 * word + 8, (entry) => {
    const alignment = reader.u32(entry + 3 * word);
    return {
      name: reader.string(entry + word),
      type: reader.string(entry + 2 * word),
      offset: readIvarOffset(reader, reader.local(entry)),
      size: reader.u32(entry + 3 * word + 4),
      alignment: alignment === POINTER_ALIGNED ? word : 2 ** (alignment & 31),
    };
  });
}

/** Swift computes some offsets at run time, into variables that the file does not store. */
function readIvarOffset(reader: AnyReader, variable: number | undefined): number | undefined {
  if (variable === undefined) return undefined;
  const section = reader.image.sectionAt(reader.image.preferredAddress + variable);
  return section?.type === "zerofill" || reader.isEncrypted(variable) ? undefined : reader.u32(variable);
}

export function readProperties(reader: AnyReader, field: number): ObjcProperty[] {
  const list = reader.local(field);
  if (list === undefined) return [];
  const word = reader.pointerSize;
  return entries(reader, list, reader.u32(list), 2 * word, (entry) => ({
    name: reader.string(entry),
    attributes: reader.string(entry + word),
  }));
}

/** A `protocol_list_t`: a pointer-sized count, then pointers. */
export function readProtocolList<Foreign>(reader: ObjcReader<Foreign>, field: number): Pointer<Foreign>[] {
  const list = reader.local(field);
  if (list === undefined) return [];
  const word = reader.pointerSize;
  return reader.array(list + word, reader.word(list), word, (entry) => reader.pointer(entry));
}
