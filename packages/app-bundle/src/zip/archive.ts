import { isUtf8 } from "node:buffer";
import zlib from "node:zlib";
import type { TreeNode } from "@premain/vfs";
import yauzl, { type Entry, type ZipFile } from "yauzl";

const STORED = 0;
const DEFLATED = 8;
const UTF8_NAMES = 0x800;

type Callback<T> = (error: Error | null, value: T) => void;

/** yauzl calls back as soon as its reader does, and ours does so at once. */
function synchronously<T>(start: (callback: Callback<T>) => void): T {
  const results: { error: Error | null; value: T }[] = [];
  start((error, value) => results.push({ error, value }));
  // It waits only when asked to read nothing, which takes an entry with no name.
  const { error, value } = results[0] ?? { error: new Error("an entry has no name") };
  if (error) throw error;
  return value;
}

type OpenFile = ReturnType<TreeNode["open"]>;

class FileReader extends yauzl.RandomAccessReader {
  readonly #file: OpenFile;

  constructor(file: OpenFile) {
    super();
    this.#file = file;
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: Callback<number>,
  ): void {
    done(null, this.#file.read(buffer.subarray(offset, offset + length), position));
  }
}

/** Many tools write UTF-8 without setting the flag that says so. Backslashes become slashes. */
export function entryName({ fileNameRaw, generalPurposeBitFlag, extraFields }: Entry): string {
  const flags = isUtf8(fileNameRaw) ? generalPurposeBitFlag | UTF8_NAMES : generalPurposeBitFlag;
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

/** A zip file, read in place: only its directory and the entries that are asked for. Failures are plain errors. */
export class ZipArchive {
  readonly #file: OpenFile;
  readonly #zip: ZipFile;

  constructor(file: OpenFile) {
    this.#file = file;
    const options = { lazyEntries: true, decodeStrings: false, autoClose: false };
    this.#zip = synchronously((done) =>
      yauzl.fromRandomAccessReader(new FileReader(file), file.status().size, options, done),
    );
  }

  get entryCount(): number {
    return this.#zip.entryCount;
  }

  *entries(): Generator<Entry> {
    let deliver: Callback<Entry> = () => {};
    this.#zip
      .on("entry", (entry) => deliver(null, entry))
      .on("error", (error) => deliver(error, new yauzl.Entry()));
    for (let index = 0; index < this.entryCount; index++) {
      yield synchronously<Entry>((done) => {
        deliver = done;
        this.#zip.readEntry();
      });
    }
  }

  /** Never yields more than the entry's stated size. */
  extract(entry: Entry): Uint8Array {
    const { compressionMethod: method, compressedSize, uncompressedSize } = entry;
    if (entry.isEncrypted()) throw new Error("it needs a password");
    if (method !== STORED && method !== DEFLATED)
      throw new Error(`it uses compression method ${method}; zip it again with Deflate`);
    const { fileDataStart } = synchronously<{ fileDataStart: number }>((done) =>
      this.#zip.readLocalFileHeader(entry, { minimal: true }, done),
    );
    let bytes: Uint8Array = new Uint8Array(compressedSize);
    this.#file.read(bytes, fileDataStart);
    if (method === DEFLATED && uncompressedSize > 0) {
      // One chunk that holds it all, and that is too large for Node's shared pool, saves a copy.
      const chunkSize = Math.max(uncompressedSize + 1, Buffer.poolSize);
      const { buffer, byteOffset, length } = zlib.inflateRawSync(bytes, {
        chunkSize,
        maxOutputLength: uncompressedSize,
      });
      bytes = new Uint8Array(buffer, byteOffset, length);
    } else bytes = bytes.subarray(0, uncompressedSize);
    // Node has had `crc32` since 20.15.
    if (bytes.length !== uncompressedSize || (zlib.crc32?.(bytes) ?? entry.crc32) !== entry.crc32)
      throw new Error("its checksum does not match, so the archive is damaged");
    return bytes;
  }
}
