import { type ByteView, decodeText } from "../binary/byte-view.ts";
import type { MachO } from "../macho.ts";
import { CodeDirectory } from "./code-directory.ts";

const EMBEDDED_SIGNATURE_MAGIC = 0xfade_0cc0;
const CODE_DIRECTORY_SLOT = 0;
const ENTITLEMENTS_SLOT = 5;
const DER_ENTITLEMENTS_SLOT = 7;
const ALTERNATE_DIRECTORY_SLOTS = [0x1000, 0x1001, 0x1002, 0x1003, 0x1004];
const CMS_SLOT = 0x1_0000;
/** A blob's magic and length. */
const BLOB_HEADER_SIZE = 8;
const BLOB_LIMIT = 256;

export interface CodeSignature {
  /** The directory that the kernel would use: the one with the strongest hash. */
  readonly directory: CodeDirectory;
  readonly directories: readonly CodeDirectory[];
  /** Every blob, header included, by slot. */
  readonly blobs: ReadonlyMap<number, ByteView>;
  /** An XML property list. */
  readonly entitlements: string | undefined;
  readonly derEntitlements: Uint8Array | undefined;
  /** The CMS message with the signer's certificates. An ad hoc signature has none. */
  readonly cms: Uint8Array | undefined;
}

/** What `LC_CODE_SIGNATURE` points to, or `undefined` for an unsigned image. Nothing is verified. */
export function readCodeSignature(image: MachO): CodeSignature | undefined {
  const data = image.linkeditData("LC_CODE_SIGNATURE");
  if (!data) return undefined;
  const blobs = readBlobs(data.slice(0, data.length, "the code signature", false));
  const directories = [CODE_DIRECTORY_SLOT, ...ALTERNATE_DIRECTORY_SLOTS]
    .flatMap((slot) => blobs.get(slot) ?? [])
    .map((blob) => new CodeDirectory(blob));
  if (directories.length === 0) throw data.malformed("it has no code directory");
  const payload = (slot: number): Uint8Array | undefined => {
    const bytes = blobs.get(slot)?.bytes.subarray(BLOB_HEADER_SIZE);
    return bytes?.length ? bytes : undefined;
  };
  const entitlements = payload(ENTITLEMENTS_SLOT);
  return {
    directory: directories.reduce((best, each) => (each.rank > best.rank ? each : best)),
    directories,
    blobs,
    entitlements: entitlements && decodeText(entitlements, 0, entitlements.length),
    derEntitlements: payload(DER_ENTITLEMENTS_SLOT),
    cms: payload(CMS_SLOT),
  };
}

/** A `CS_SuperBlob`, which is big-endian on every CPU. */
function readBlobs(superBlob: ByteView): Map<number, ByteView> {
  if (superBlob.u32(0) !== EMBEDDED_SIGNATURE_MAGIC) throw superBlob.malformed("its magic number is wrong");
  const count = superBlob.u32(8);
  if (count > BLOB_LIMIT) throw superBlob.malformed(`${count} blobs are over the limit of ${BLOB_LIMIT}`, 8);
  const blobs = new Map<number, ByteView>();
  for (let index = 0; index < count; index++) {
    const slot = superBlob.u32(12 + index * 8);
    const offset = superBlob.u32(16 + index * 8);
    // Signers leave unused entries of the index zeroed.
    if (offset === 0 || blobs.has(slot)) continue;
    blobs.set(slot, superBlob.slice(offset, superBlob.u32(offset + 4), `signature blob ${slot}`));
  }
  return blobs;
}
