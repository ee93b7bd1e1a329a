import { deflateRawSync, gzipSync } from "node:zlib";
import type { Tree } from "../../vfs/test/support.ts";

export interface ZipStyle {
  stored?: boolean;
  zip64?: boolean;
  /** As Windows writes them: no Unix modes. */
  dos?: boolean;
  /** The general-purpose flags. The default says that names are UTF-8. */
  flags?: number;
  /** A false size for every file. */
  claimedSize?: number;
}

/** Little-endian fields, each a width in bytes and a value. */
function fields(...pairs: [2 | 4 | 8, number][]) {
  return Buffer.concat(
    pairs.map(([width, value]) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, width)),
  );
}

/** Writes an archive as PKWARE's APPNOTE describes it, with the choices on which real tools differ. */
export function zip(entries: Tree | [string, Tree[string]][], style: ZipStyle = {}) {
  const { stored, zip64, dos, flags = 0x800, claimedSize } = style;
  const [locals, centrals]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, value] of Array.isArray(entries) ? entries : Object.entries(entries)) {
    const link = value !== null && typeof value === "object" && "link" in value ? value.link : undefined;
    const data = Buffer.from(link ?? (value as string | null) ?? "");
    const name = Buffer.from(value === null ? `${path}/` : path);
    const packed = stored ? data : deflateRawSync(data);
    const checksum = gzipSync(data, { level: 0 }).subarray(-8).readUInt32LE();
    const size = claimedSize ?? data.length;
    const narrow = (number: number): [4, number] => [4, zip64 ? 0xffffffff : number];
    const extra = zip64
      ? fields([2, 1], [2, 24], [8, size], [8, packed.length], [8, offset])
      : Buffer.alloc(0);
    const common = fields(
      [2, 45],
      [2, flags],
      [2, stored ? 0 : 8],
      [4, 0],
      [4, checksum],
      narrow(packed.length),
      narrow(size),
      [2, name.length],
      [2, extra.length],
    );
    const mode = dos ? 0 : link ? 0o120755 : value === null ? 0o40755 : 0o100644;
    const local = Buffer.concat([Buffer.from("PK\x03\x04"), common, name, extra, packed]);
    const tail = fields([2, 0], [2, 0], [2, 0], [4, mode * 0x10000], narrow(offset));
    centrals.push(
      Buffer.concat([Buffer.from("PK\x01\x02"), fields([2, dos ? 45 : 0x32d]), common, tail, name, extra]),
    );
    locals.push(local);
    offset += local.length;
  }
  const [directory, count] = [Buffer.concat(centrals), centrals.length];
  const wideEnd = [
    fields(
      [4, 0x06064b50],
      [8, 44],
      [4, 45],
      [8, 0],
      [8, count],
      [8, count],
      [8, directory.length],
      [8, offset],
    ),
    fields([4, 0x07064b50], [4, 0], [8, offset + directory.length], [4, 1]),
  ];
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, count],
    [2, count],
    [4, directory.length],
    [4, zip64 ? 0xffffffff : offset],
    [2, 0],
  );
  return Buffer.concat([...locals, directory, ...(zip64 ? wideEnd : []), end]);
}
