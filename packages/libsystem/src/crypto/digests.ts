import type { Hash } from "node:crypto";
import {
  type Address,
  abort,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  int,
  limitReached,
  none,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { nodeCrypto } from "./node-crypto.ts";

/** In the order of `kCCHmacAlgSHA1` and its like. */
const HMAC_DIGESTS = ["sha1", "md5", "sha256", "sha384", "sha512", "sha224"];
/** From `kCCPRFHmacAlgSHA1`, which is 1. */
const PBKDF_DIGESTS = ["sha1", "sha224", "sha256", "sha384", "sha512"];
const PARAMETER_ERROR = -4300;

/** How many states are kept that no context is known to need. */
const MOST_STATES = 2 ** 16;
/** Node takes no more than 2 GiB in one update. */
const CHUNK = 2 ** 30;

/**
 * Programs copy a context to fork a digest, so a context holds the number of a state that never changes, and
 * each update makes a new one. `owners` has the state that each context was last given.
 */
const digests = guestState(() => ({
  states: new Map<number, readonly Hash[]>(),
  owners: new Map<Address, number>(),
  next: 1,
}));

function save(guest: Guest, context: Address, state: readonly Hash[]): void {
  const store = digests(guest);
  guest.memory.store(sizeT, context, store.next);
  store.owners.set(context, store.next);
  store.states.set(store.next++, state);
  if (store.states.size < 2 * MOST_STATES) return;
  if (store.owners.size > MOST_STATES) limitReached(`more than ${MOST_STATES} digests are unfinished`);
  const needed = new Set(store.owners.values());
  for (const id of store.states.keys())
    if (id < store.next - MOST_STATES / 2 && !needed.has(id)) store.states.delete(id);
}

function load(guest: Guest, context: Address): Hash[] {
  const state = digests(guest).states.get(guest.memory.load(sizeT, context));
  return state?.map((hash) => hash.copy()) ?? abort("CommonCrypto was given a context that is not in use");
}

function feed({ memory }: Guest, hash: Hash, data: Address, size: number): Hash {
  for (let done = 0; done < size; done += CHUNK)
    hash.update(memory.bytes(data + done, Math.min(size - done, CHUNK)));
  return hash;
}

function update(guest: Guest, context: Address, data: Address, size: number): number {
  const [first, ...others] = load(guest, context);
  save(guest, context, [feed(guest, first, data, size), ...others]);
  return 1;
}

/** The digest of each hash goes into the next, which is all that an HMAC adds. */
function finish(guest: Guest, context: Address, result: Address): number {
  const [first, ...others] = load(guest, context);
  guest.memory.write(
    result,
    others.reduce((digest, hash) => hash.update(digest).digest(), first.digest()),
  );
  digests(guest).owners.delete(context);
  return 1;
}

function digestFunctions(algorithm: string): Exports {
  const name = `CC_${algorithm.toUpperCase()}`;
  return {
    [name]: hostFunction([ptr, uint, ptr], ptr, function* (guest, data, size, result) {
      const { createHash } = yield* nodeCrypto(guest);
      guest.memory.write(result, feed(guest, createHash(algorithm), data, size).digest());
      return result;
    }),
    [`${name}_Init`]: hostFunction([ptr], int, function* (guest, context) {
      save(guest, context, [(yield* nodeCrypto(guest)).createHash(algorithm)]);
      return 1;
    }),
    [`${name}_Update`]: hostFunction([ptr, ptr, uint], int, update),
    [`${name}_Final`]: hostFunction([ptr, ptr], int, (guest, result, context) =>
      finish(guest, context, result),
    ),
  };
}

/** Node cannot copy an `Hmac`, so a context holds its inner and outer hashes. */
function* startHmac(
  guest: Guest,
  algorithmNumber: number,
  keyAt: Address,
  keySize: number,
): GuestTask<Hash[]> {
  const { createHash } = yield* nodeCrypto(guest);
  const algorithm =
    HMAC_DIGESTS[algorithmNumber] ?? abort(`CommonCrypto has no HMAC algorithm ${algorithmNumber}`);
  const key = new Uint8Array(algorithm === "sha384" || algorithm === "sha512" ? 128 : 64);
  key.set(
    keySize > key.length
      ? feed(guest, createHash(algorithm), keyAt, keySize).digest()
      : guest.memory.bytes(keyAt, keySize),
  );
  return [0x36, 0x5c].map((pad) => createHash(algorithm).update(key.map((byte) => byte ^ pad)));
}

const MOST_PBKDF_BLOCKS = 2 ** 26;

/** `<CommonCrypto/CommonDigest.h>`, `CommonHMAC.h` and `CommonKeyDerivation.h`. */
export const commonDigests = (): Exports => ({
  ...Object.assign({}, ...HMAC_DIGESTS.map(digestFunctions)),

  CCHmacInit: hostFunction(
    [ptr, uint, ptr, sizeT],
    none,
    function* (guest, context, algorithm, key, keySize) {
      save(guest, context, yield* startHmac(guest, algorithm, key, keySize));
    },
  ),
  CCHmacUpdate: hostFunction([ptr, ptr, sizeT], int, update),
  CCHmacFinal: hostFunction([ptr, ptr], int, finish),
  CCHmac: hostFunction(
    [uint, ptr, sizeT, ptr, sizeT, ptr],
    none,
    function* (guest, algorithm, key, keySize, data, size, result) {
      const [inner, outer] = yield* startHmac(guest, algorithm, key, keySize);
      guest.memory.write(result, outer.update(feed(guest, inner, data, size).digest()).digest());
    },
  ),

  CCKeyDerivationPBKDF: hostFunction(
    [uint, ptr, sizeT, ptr, sizeT, uint, uint, ptr, sizeT],
    int,
    function* (guest, _algorithm, password, passwordSize, salt, saltSize, prf, rounds, result, size) {
      const { memory } = guest;
      const digest = PBKDF_DIGESTS[prf - 1];
      if (digest === undefined || rounds === 0 || size === 0 || password === 0) return PARAMETER_ERROR;
      if (rounds * Math.ceil(size / 20) > MOST_PBKDF_BLOCKS)
        limitReached("a key derivation takes too many rounds");
      const { pbkdf2Sync } = yield* nodeCrypto(guest);
      memory.write(
        result,
        pbkdf2Sync(memory.bytes(password, passwordSize), memory.bytes(salt, saltSize), rounds, size, digest),
      );
      return 0;
    },
  ),
});
