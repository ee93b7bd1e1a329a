import {
  type Address,
  cLibrary,
  type Exports,
  type Guest,
  guestState,
  type HostFunction,
  hostFunction,
  named,
  none,
  ptr,
  sizeT,
  uint64,
} from "@premain/phase/guest";
import { entries, swiftFunction } from "../abi/convention.ts";
import { SipHash, type SipState } from "./siphash.ts";

export const HASHER_SIZE = 72;

/** A process's hashes are keyed at random, which here means by the launch's seed. */
export const hashingParameters: (guest: Guest) => { isDeterministic: boolean; key: BigUint64Array } =
  guestState((guest) => {
    const isDeterministic = cLibrary(guest).getenv("SWIFT_DETERMINISTIC_HASHING") === "1";
    const key = new BigUint64Array(2);
    if (!isDeterministic) guest.random.fill(new Uint8Array(key.buffer));
    return { isDeterministic, key };
  });

function seeded(guest: Guest, seed: bigint): SipHash {
  const [first, second] = hashingParameters(guest).key;
  return SipHash.keyed(first ^ seed, second);
}

export function hashOf(guest: Guest, seed: bigint, bytes: Uint8Array): bigint {
  return seeded(guest, seed).update(bytes).finish();
}

export function wordBytes(word: bigint, size = 8): Uint8Array {
  return Uint8Array.from({ length: size }, (_, index) => Number((word >> BigInt(8 * index)) & 0xffn));
}

function load({ memory }: Guest, hasher: Address): SipHash {
  return new SipHash(entries(hasher, 5, 8).map((field) => memory.u64(field)) as SipState);
}

function store({ memory }: Guest, hasher: Address, { state }: SipHash): void {
  for (const [index, word] of state.entries()) memory.setU64(hasher + 8 * index, word);
}

export function startHasher(guest: Guest, hasher: Address, seed: bigint): void {
  guest.memory.fill(hasher, 0, HASHER_SIZE);
  store(guest, hasher, seeded(guest, seed));
}

export function combine(guest: Guest, hasher: Address, bytes: Uint8Array): void {
  store(guest, hasher, load(guest, hasher).update(bytes));
}

export function finishHasher(guest: Guest, hasher: Address): bigint {
  return load(guest, hasher).finish();
}

const combineWord = (size: number): HostFunction =>
  swiftFunction([uint64], none, (guest, { self }, word) => combine(guest, self, wordBytes(word, size)));

export const hasherFunctions: Exports = {
  $ss6HasherVABycfC: swiftFunction([], none, (guest, { result }) => startHasher(guest, result, 0n)),
  $ss6HasherV5_seedABSi_tcfC: swiftFunction([uint64], none, (guest, { result }, seed) =>
    startHasher(guest, result, seed),
  ),
  $ss6HasherV8_combineyySuF: combineWord(8),
  $ss6HasherV8_combineyys6UInt64VF: combineWord(8),
  $ss6HasherV8_combineyys6UInt32VF: combineWord(4),
  $ss6HasherV8_combineyys6UInt16VF: combineWord(2),
  $ss6HasherV8_combineyys5UInt8VF: combineWord(1),
  $ss6HasherV7combine5bytesySW_tF: swiftFunction([ptr, ptr], none, (guest, { self }, start, end) => {
    if (start !== 0) combine(guest, self, guest.memory.bytes(start, end - start));
  }),
  ...named(
    "$ss6HasherV9_finalizeSiyF $ss6HasherV8finalizeSiyF",
    swiftFunction([], uint64, (guest, { self }) => finishHasher(guest, self)),
  ),
  ...named(
    "$ss6HasherV5_hash4seed_S2i_s6UInt64VtFZ $ss6HasherV5_hash4seed_S2i_SutFZ",
    hostFunction([uint64, uint64], uint64, (guest, seed, word) => hashOf(guest, seed, wordBytes(word))),
  ),
  $ss6HasherV5_hash4seed5bytes5countS2i_s6UInt64VSitFZ: hostFunction(
    [uint64, uint64, sizeT],
    uint64,
    (guest, seed, word, size) => hashOf(guest, seed, wordBytes(word, Math.min(size, 8))),
  ),
};
