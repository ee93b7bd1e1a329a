import { malformedNib, type NibObject, type NibValue, unwrapValues } from "./nib-object.ts";

const MAGIC = "NIBArchive";
/** The magic and two version words come before the tables' counts and offsets. */
const TABLES_AT = MAGIC.length + 8;
const Table = { objects: 0, keys: 1, values: 2, classes: 3 } as const;
/** The key of a collection's members. */
const ITEM_KEY = "UINibEncoderEmptyKey";
const utf8 = new TextDecoder();

export function isNibArchive(bytes: Uint8Array): boolean {
  return utf8.decode(bytes.subarray(0, MAGIC.length)) === MAGIC;
}

class Cursor {
  readonly view: DataView;
  readonly #bytes: Uint8Array;
  readonly #label: string;
  #offset: number;

  constructor(bytes: Uint8Array, offset: number, label: string) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#bytes = bytes;
    this.#offset = offset;
    this.#label = label;
  }

  /** Steps over `size` bytes, and gives their offset. */
  take(size: number): number {
    const start = this.#offset;
    if (start + size > this.#bytes.length) this.fail(`runs past the end, at ${this.#bytes.length}`);
    this.#offset += size;
    return start;
  }

  bytes(size: number): Uint8Array {
    return this.#bytes.subarray(this.take(size), this.#offset);
  }

  u32(): number {
    return this.view.getUint32(this.take(4), true);
  }

  /** Seven bits a byte, lowest first. The top bit marks the last byte, the reverse of LEB128. */
  varint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.#bytes[this.take(1)];
      value += (byte & 0x7f) * 2 ** shift;
      if (byte & 0x80) return value;
    }
    return this.fail("has a number that is too long");
  }

  pick<T>(table: readonly T[], index: number, what: string): T {
    return table[index] ?? this.fail(`refers to ${what} ${index} of ${table.length}`);
  }

  fail(problem: string): never {
    return malformedNib(`the ${this.#label} ${problem} (offset ${this.#offset})`);
  }
}

function readTable<T>(bytes: Uint8Array, name: keyof typeof Table, readEntry: (cursor: Cursor) => T): T[] {
  const header = new Cursor(bytes, TABLES_AT + Table[name] * 8, "header");
  const count = header.u32();
  const cursor = new Cursor(bytes, header.u32(), `table of ${name}`);
  // Each entry takes at least a byte, so a false count fails before it allocates much.
  const entries: T[] = [];
  while (entries.length < count) entries.push(readEntry(cursor));
  return entries;
}

function readClassName(cursor: Cursor): string {
  const length = cursor.varint();
  const fallbackClasses = cursor.varint();
  cursor.take(fallbackClasses * 4);
  return utf8.decode(cursor.bytes(length)).replace(/\0$/, "");
}

function readValue(cursor: Cursor, objects: readonly NibObject[]): NibValue {
  const { view } = cursor;
  const type = view.getUint8(cursor.take(1));
  switch (type) {
    case 0:
      return view.getUint8(cursor.take(1));
    case 1:
      return view.getInt16(cursor.take(2), true);
    case 2:
      return view.getInt32(cursor.take(4), true);
    case 3:
      return Number(view.getBigInt64(cursor.take(8), true));
    case 4:
      return false;
    case 5:
      return true;
    case 6:
      return view.getFloat32(cursor.take(4), true);
    case 7:
      return view.getFloat64(cursor.take(8), true);
    case 8:
      return cursor.bytes(cursor.varint());
    case 9:
      return null;
    case 10:
      return cursor.pick(objects, cursor.u32(), "object");
    default:
      return cursor.fail(`has a value of the unknown type ${type}`);
  }
}

/** Reads the format that `ibtool` writes for iOS 6 and later. The first object is the root. */
export function readNibArchive(bytes: Uint8Array): NibObject {
  const classNames = readTable(bytes, "classes", readClassName);
  const keys = readTable(bytes, "keys", (cursor) => utf8.decode(cursor.bytes(cursor.varint())));
  const entries = readTable(bytes, "objects", (cursor) => {
    const className = cursor.pick(classNames, cursor.varint(), "class");
    const object: NibObject = { className, fields: new Map(), items: [] };
    return { object, first: cursor.varint(), count: cursor.varint() };
  });
  const objects = entries.map(({ object }) => object);
  const values = readTable(bytes, "values", (cursor) => ({
    key: cursor.pick(keys, cursor.varint(), "key"),
    value: readValue(cursor, objects),
  }));

  let used = 0;
  for (const [index, { object, first, count }] of entries.entries()) {
    // Objects do not share values, which keeps the work linear.
    used += count;
    if (Math.max(used, first + count) > values.length)
      malformedNib(`object ${index} claims more than the ${values.length} values that there are`);
    for (const { key, value } of values.slice(first, first + count)) {
      if (key === ITEM_KEY) object.items.push(value);
      else object.fields.set(key, value);
    }
  }
  unwrapValues(objects);
  return objects[0] ?? malformedNib("it has no objects");
}
