import type { ByteView } from "../binary/byte-view.ts";

export type HashAlgorithm = "sha1" | "sha256" | "sha384";

/** Bits of `CodeDirectory.flags`: the `CS_*` names of xnu's `cs_blobs.h`. */
export const SignatureFlag = {
  ADHOC: 0x2,
  HARD: 0x100,
  KILL: 0x200,
  CHECK_EXPIRATION: 0x400,
  RESTRICT: 0x800,
  ENFORCEMENT: 0x1000,
  REQUIRE_LV: 0x2000,
  RUNTIME: 0x1_0000,
  LINKER_SIGNED: 0x2_0000,
} as const;

const CODE_DIRECTORY_MAGIC = 0xfade_0c02;
const SUPPORTS_SCATTER = 0x2_0100;
const SUPPORTS_TEAM_ID = 0x2_0200;
const SUPPORTS_CODE_LIMIT_64 = 0x2_0300;

/** By `hashType`, with the rank by which the kernel chooses between directories. */
const HASH_TYPES: Readonly<Record<number, { algorithm: HashAlgorithm; size: number; rank: number }>> = {
  1: { algorithm: "sha1", size: 20, rank: 1 },
  2: { algorithm: "sha256", size: 32, rank: 3 },
  3: { algorithm: "sha256", size: 20, rank: 2 },
  4: { algorithm: "sha384", size: 48, rank: 4 },
};

/** Signers use 4 or 16 KiB. Tiny pages would only make verification slow. */
const PAGE_SHIFTS = { smallest: 9, largest: 31 } as const;

/** `CS_CodeDirectory`: a hash for each page of the slice, and for each of the signature's other parts. */
export class CodeDirectory {
  /** The whole blob, whose hash is the cdhash. */
  readonly bytes: Uint8Array;
  readonly version: number;
  readonly flags: number;
  readonly identifier: string;
  readonly teamId: string | undefined;
  readonly algorithm: HashAlgorithm;
  readonly hashSize: number;
  /** Higher is preferred. */
  readonly rank: number;
  /** How much of the slice is hashed. */
  readonly codeLimit: number;
  readonly pageSize: number;
  readonly pageCount: number;
  readonly specialSlotCount: number;
  readonly #blob: ByteView;
  readonly #hashes: number;

  constructor(blob: ByteView) {
    if (blob.u32(0) !== CODE_DIRECTORY_MAGIC) throw blob.malformed("it is not a code directory");
    const type = HASH_TYPES[blob.u8(37)];
    if (type?.size !== blob.u8(36)) throw blob.malformed("its hash type or size is unknown", 36);
    this.#blob = blob;
    this.bytes = blob.bytes;
    this.version = blob.u32(8);
    this.flags = blob.u32(12);
    this.#hashes = blob.u32(16);
    this.identifier = blob.cString(blob.u32(20));
    this.specialSlotCount = blob.u32(24);
    this.pageCount = blob.u32(28);
    this.codeLimit = (this.version >= SUPPORTS_CODE_LIMIT_64 && blob.size64(56)) || blob.u32(32);
    this.algorithm = type.algorithm;
    this.hashSize = type.size;
    this.rank = type.rank;
    const team = this.version >= SUPPORTS_TEAM_ID ? blob.u32(48) : 0;
    this.teamId = team === 0 ? undefined : blob.cString(team);

    const pageShift = blob.u8(39);
    if (pageShift !== 0 && (pageShift < PAGE_SHIFTS.smallest || pageShift > PAGE_SHIFTS.largest)) {
      throw blob.malformed(`its page size is 2^${pageShift}`, 39);
    }
    // A page size of 0 means that one hash covers everything.
    this.pageSize = pageShift === 0 ? Math.max(1, this.codeLimit) : 2 ** pageShift;
    if (this.version >= SUPPORTS_SCATTER && blob.u32(44) !== 0)
      throw blob.malformed("scatter lists are unsupported", 44);
    if (this.pageCount !== Math.ceil(this.codeLimit / this.pageSize)) {
      throw blob.malformed(`it has ${this.pageCount} hashes for ${this.codeLimit} bytes`, 28);
    }
    const slots = this.specialSlotCount + this.pageCount;
    blob.require(
      this.#hashes - this.specialSlotCount * this.hashSize,
      slots * this.hashSize,
      "the table of hashes",
    );
  }

  hasFlag(flag: keyof typeof SignatureFlag): boolean {
    return (this.flags & SignatureFlag[flag]) !== 0;
  }

  /** The stored hash of a page, or for a negative index that of a special slot. */
  hash(index: number): Uint8Array {
    const start = this.#hashes + index * this.hashSize;
    this.#blob.require(start, this.hashSize, "a hash");
    return this.bytes.subarray(start, start + this.hashSize);
  }
}
