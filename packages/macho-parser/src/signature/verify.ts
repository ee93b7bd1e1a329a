import { toHex } from "../binary/byte-view.ts";
import type { MachO } from "../macho.ts";
import type { CodeDirectory, HashAlgorithm } from "./code-directory.ts";
import type { CodeSignature } from "./code-signature.ts";

/** In Node: `(algorithm, bytes) => createHash(algorithm).update(bytes).digest()`. */
export type HashFunction = (algorithm: HashAlgorithm, bytes: Uint8Array) => Uint8Array;

/** Files of the image's bundle that the signature seals. */
export interface SealedFiles {
  readonly infoPlist?: Uint8Array;
  /** `_CodeSignature/CodeResources`. */
  readonly resources?: Uint8Array;
}

export interface SlotCheck {
  readonly slot: number;
  readonly name: string;
  /** Whether it seals a part of the signature itself, and not a file. */
  readonly embedded: boolean;
  /** `not-checked`: the slot seals a file that was not supplied. */
  readonly status: "valid" | "invalid" | "not-checked";
}

export interface Verification {
  /** Whether every hash that could be checked matches. This says nothing of who signed. */
  readonly valid: boolean;
  readonly cdhash: string;
  /** Indices of the pages that do not match. */
  readonly badPages: readonly number[];
  /** How many pages were skipped because FairPlay encrypts them. */
  readonly encryptedPages: number;
  readonly slots: readonly SlotCheck[];
}

const CDHASH_SIZE = 20;
const INFO_PLIST_SLOT = 1;
const RESOURCES_SLOT = 3;

/** From slot 1. Those that are not `embedded` seal something outside the signature. */
const SPECIAL_SLOTS: readonly (readonly [name: string, embedded: boolean])[] = [
  ["Info.plist", false],
  ["requirements", true],
  ["CodeResources", false],
  ["application data", false],
  ["entitlements", true],
  ["disk image data", false],
  ["DER entitlements", true],
  ["launch constraints", true],
  ["parent's launch constraints", true],
  ["responsible process's launch constraints", true],
  ["library constraints", true],
];

/** Checks each page and special slot against the directory that the kernel would use. */
export function verifyCodeSignature(
  image: MachO,
  signature: CodeSignature,
  hash: HashFunction,
  files: SealedFiles = {},
): Verification {
  const { directory } = signature;
  const { codeLimit, pageSize } = directory;
  const matches = (bytes: Uint8Array, index: number): boolean => {
    const actual = hash(directory.algorithm, bytes);
    const expected = directory.hash(index);
    let same = 0;
    while (same < expected.length && expected[same] === actual[same]) same++;
    return same === expected.length;
  };

  const code = image.view.slice(0, codeLimit, "the signed code").bytes;
  const encrypted = image.encryption;
  const badPages: number[] = [];
  let encryptedPages = 0;
  for (let page = 0, start = 0; start < codeLimit; page++, start += pageSize) {
    if (encrypted && start < encrypted.offset + encrypted.size && start + pageSize > encrypted.offset)
      encryptedPages++;
    else if (!matches(code.subarray(start, start + pageSize), page)) badPages.push(page);
  }

  const sealed = sealedSlots(directory);
  // Only a bundle's signature seals resources. A bare tool's seals the Info.plist that is linked into it.
  const isBundled = sealed.includes(RESOURCES_SLOT);
  const slots = sealed.map((slot): SlotCheck => {
    const [name, embedded] = SPECIAL_SLOTS[slot - 1];
    const bytes = embedded ? signature.blobs.get(slot)?.bytes : sealedFile(image, files, slot, isBundled);
    if (!bytes) return { slot, name, embedded, status: embedded ? "invalid" : "not-checked" };
    return { slot, name, embedded, status: matches(bytes, -slot) ? "valid" : "invalid" };
  });

  return {
    valid: badPages.length === 0 && slots.every(({ status }) => status !== "invalid"),
    cdhash: toHex(hash(directory.algorithm, directory.bytes).subarray(0, CDHASH_SIZE)),
    badPages,
    encryptedPages,
    slots,
  };
}

/** A hash of zeros marks a slot as unused. */
function sealedSlots(directory: CodeDirectory): number[] {
  const length = Math.min(directory.specialSlotCount, SPECIAL_SLOTS.length);
  return Array.from({ length }, (_, index) => index + 1).filter((slot) =>
    directory.hash(-slot).some(Boolean),
  );
}

function sealedFile(
  image: MachO,
  files: SealedFiles,
  slot: number,
  isBundled: boolean,
): Uint8Array | undefined {
  if (slot === RESOURCES_SLOT) return files.resources;
  if (slot !== INFO_PLIST_SLOT) return undefined;
  if (isBundled) return files.infoPlist;
  const linkedIn = image.section("__info_plist", "__TEXT");
  return linkedIn && image.contents(linkedIn).bytes;
}
