import { type BuildOperations, build, buildBinary, defaultBuildOperations, parse } from "plist";

/**
 * An integer is a `number`, or a `bigint` beyond 2^53. A real is a `number` too, so a whole one reads and is
 * written as an integer. A keyed archive's UID is a dictionary with the one key `CF$UID`, as in XML.
 */
export type PlistValue =
  string | number | bigint | boolean | Date | Uint8Array | PlistValue[] | PlistDictionary;
export type PlistDictionary = Map<string, PlistValue>;
export type PlistFormat = "binary" | "xml";

/** Its message is one line that says what is wrong, without naming the file. */
export class PlistError extends Error {
  override readonly name = "PlistError";
}

export function isPlistError(error: unknown): error is PlistError {
  return error instanceof Error && error.name === "PlistError";
}

const MAX_BYTES = 32 * 2 ** 20;
const MAX_DEPTH = 512;
/** Counted with every reference followed, since a small binary file can share its containers. */
const MAX_VALUES = 4_000_000;

/** XML is read into a DOM before any value is counted, at about a kilobyte for each element or attribute. */
const MAX_MARKS = 400_000;

function requireFewMarks(bytes: Uint8Array): void {
  let marks = 0;
  for (const mark of Buffer.from("<=")) {
    for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark, at + 1))
      if (++marks > MAX_MARKS) throw new Error(`it has more than ${MAX_MARKS} tags; save it in binary form`);
  }
}

/** How many values a container holds, and how deep, with every reference followed. */
interface Extent {
  values: number;
  depth: number;
}

function parseWithinLimits(bytes: Uint8Array): PlistValue {
  if (String.fromCharCode(...bytes.subarray(0, 6)) !== "bplist") requireFewMarks(bytes);
  const extents = new Map<PlistValue, Extent>();
  const extentOf = (value: PlistValue): Extent => extents.get(value) ?? { values: 1, depth: 0 };
  return parse(bytes, {
    operations: {
      createDict: () => new Map(),
      fromPrimitive(value) {
        if (value === null) throw new Error("it holds a null");
        return value;
      },
      set(container: PlistDictionary | PlistValue[], key, value: PlistValue) {
        const [outer, inner] = [extentOf(container), extentOf(value)];
        outer.values += inner.values;
        outer.depth = Math.max(outer.depth, inner.depth + 1);
        if (outer.depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} deep`);
        if (outer.values > MAX_VALUES) throw new Error(`it holds more than ${MAX_VALUES} values`);
        extents.set(container, outer);
        if (container instanceof Map) container.set(String(key), value);
        else container.push(value);
      },
    },
  }) as PlistValue;
}

function toPlistError(error: unknown): PlistError {
  const { message, locator } = error as Error & { locator?: { lineNumber?: number } };
  if (message.includes("call stack")) return new PlistError(`it is nested more than ${MAX_DEPTH} deep`);
  const line = locator?.lineNumber ? ` (line ${locator.lineNumber})` : "";
  return new PlistError(message.split("\n")[0].slice(0, 200) + line);
}

/** Reads a binary, XML or OpenStep property list, or a `.strings` file. Data may be a view of `bytes`. */
export function parsePlist(bytes: Uint8Array): PlistValue {
  if (bytes.length === 0) throw new PlistError("it is empty");
  if (bytes.length > MAX_BYTES) throw new PlistError(`it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
  // The XML parser inside `plist` logs what it also throws, and `plist` has no option to stop it.
  const log = console.error;
  console.error = () => {};
  try {
    return parseWithinLimits(bytes);
  } catch (error) {
    throw toPlistError(error);
  } finally {
    console.error = log;
  }
}

const readingMaps: Partial<BuildOperations> = {
  keysOf: (dictionary: PlistDictionary) => [...dictionary.keys()],
  get: (container, key) =>
    container instanceof Map ? container.get(key) : defaultBuildOperations.get(container, key),
};

export function writePlist(value: PlistValue, format: PlistFormat): Uint8Array {
  // `operations` lets the builders take values of any shape, which their types do not say.
  const root = value as Parameters<typeof build>[0];
  try {
    if (format === "binary") return buildBinary(root, { operations: readingMaps });
    return new TextEncoder().encode(`${build(root, { operations: readingMaps, indent: "\t" })}\n`);
  } catch (error) {
    throw toPlistError(error);
  }
}

/** Follows dictionary keys and array indices. */
export function valueAt(root: PlistValue | undefined, ...keys: (string | number)[]): PlistValue | undefined {
  let value = root;
  for (const key of keys) {
    if (typeof key === "string") value = value instanceof Map ? value.get(key) : undefined;
    else value = Array.isArray(value) ? value[key] : undefined;
  }
  return value;
}

export function stringAt(root: PlistValue | undefined, ...keys: (string | number)[]): string | undefined {
  const value = valueAt(root, ...keys);
  return typeof value === "string" ? value : undefined;
}

/** Gives an empty array where there is none. */
export function arrayAt(root: PlistValue | undefined, ...keys: (string | number)[]): PlistValue[] {
  const value = valueAt(root, ...keys);
  return Array.isArray(value) ? value : [];
}

/** The index that a keyed archive's UID stands for, or `undefined` for any other value. */
export function uidOf(value: PlistValue | undefined): number | undefined {
  const uid = value instanceof Map && value.size === 1 ? value.get("CF$UID") : undefined;
  return typeof uid === "number" ? uid : undefined;
}
