// `Data` is a frozen enum of two words, which compiled code reads inline. Its case is in the top two bits: up to 14
// bytes in place, a range of a storage object with 32-bit bounds, one with larger bounds, or nothing.

import {
  type Address,
  type Exports,
  foundation,
  type Guest,
  type GuestTask,
  hostFunction,
  id,
  immediately,
  none,
  objcRuntime,
  ptr,
  type StructType,
  sizeT,
  struct,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import { type SystemType, systemType } from "../metadata/system-types.ts";
import { allocateObject } from "../objects/allocation.ts";
import { release, retain } from "../objects/references.ts";
import { bytesAt } from "../stdlib/string-bytes.ts";
import { makeString, string } from "../stdlib/string-storage.ts";

export interface DataBits {
  low: bigint;
  high: bigint;
}

export const data: StructType<DataBits> = struct("Data", { low: uint64, high: uint64 });
export const NIL_DATA: DataBits = { low: 0n, high: 0xfn << 60n };

const Case = { inline: 0, slice: 1, large: 2, empty: 3 } as const;
const INLINE_CAPACITY = 14;
/** Only Foundation looks inside the storage, which here has a buffer from `malloc` and its length. */
const Storage = { bytes: 16, length: 24, end: 32 } as const;

const caseOf = ({ high }: DataBits): number => Number(high >> 62n);

function storageOf(bits: DataBits): Address {
  if (caseOf(bits) === Case.large) unmodelled("Data of 2 GiB or more");
  return caseOf(bits) === Case.slice ? Number(BigInt.asUintN(56, bits.high)) : 0;
}

const storageClass: SystemType = {
  mangled: "10Foundation13__DataStorageC",
  instanceSize: Storage.end,
  deinit: ({ heap, memory }, storage) =>
    immediately(() => heap.free(memory.pointer(storage + Storage.bytes))),
};

/** Without bytes to copy, they are zeros. */
function initializeStorage(
  { heap, memory }: Guest,
  storage: Address,
  length: number,
  bytes?: Uint8Array,
): Address {
  const buffer = heap.allocate(Math.max(length, 1));
  if (bytes) memory.write(buffer, bytes);
  memory.setPointer(storage + Storage.bytes, buffer);
  memory.store(sizeT, storage + Storage.length, length);
  return storage;
}

export function bytesOfData({ memory }: Guest, bits: DataBits): Uint8Array {
  const raw = new Uint8Array(BigUint64Array.of(bits.low, bits.high).buffer);
  if (caseOf(bits) === Case.inline) return raw.subarray(0, raw[INLINE_CAPACITY]);
  const [start, end] = new Uint32Array(raw.buffer);
  const storage = storageOf(bits);
  return storage
    ? memory.bytes(memory.pointer(storage + Storage.bytes) + start, end - start)
    : new Uint8Array();
}

/** The caller owns it. */
export function makeData(guest: Guest, bytes: Uint8Array): DataBits {
  if (bytes.length === 0) return { low: 0n, high: BigInt(Case.empty) << 62n };
  if (bytes.length <= INLINE_CAPACITY) {
    const raw = new Uint8Array(16);
    raw.set(bytes);
    raw[INLINE_CAPACITY] = bytes.length;
    return data.read(new DataView(raw.buffer), 0);
  }
  const storage = allocateObject(guest, systemType(guest, storageClass), Storage.end);
  initializeStorage(guest, storage, bytes.length, bytes);
  return { low: BigInt(bytes.length) << 32n, high: (BigInt(Case.slice) << 62n) | BigInt(storage) };
}

function append(guest: Guest, value: Address, bytes: Uint8Array): GuestTask {
  const old = guest.memory.load(data, value);
  if (caseOf(old) === Case.slice && BigInt.asUintN(32, old.low) !== 0n)
    unmodelled("appending to a slice of Data");
  guest.memory.store(data, value, makeData(guest, Buffer.concat([bytesOfData(guest, old), bytes])));
  return release(guest, storageOf(old));
}

const toObject = (guest: Guest, bits: DataBits): Address =>
  objcRuntime(guest).retain(foundation(guest).data(bytesOfData(guest, bits).slice()));
const summary = (guest: Guest, bits: DataBits): string => `${bytesOfData(guest, bits).length} bytes`;

/** Four bits are spare. The patterns that no case has count down from all ones, with the case's two bits lowest. */
const swapPairs = (bits: number): number => ((bits & 3) << 2) | (bits >> 2);
const SPARE_PATTERNS = 12;

const dataType: SystemType = {
  mangled: "10Foundation4DataV",
  values: (guest) => {
    const { memory } = guest;
    const storageAt = (value: Address): Address => storageOf(memory.load(data, value));
    return {
      size: 16,
      alignment: 8,
      owner: {
        copy: (to) => void retain(guest, storageAt(to)),
        destroy: (value) => release(guest, storageAt(value)),
      },
      inhabitants: {
        count: SPARE_PATTERNS,
        read: (value) =>
          immediately(() => {
            const inhabitant = 16 - swapPairs(memory.u8(value + 15) >> 4);
            return inhabitant <= SPARE_PATTERNS ? inhabitant : 0;
          }),
        write: (value, inhabitant) =>
          immediately(() =>
            memory.store(data, value, { low: 0n, high: BigInt(swapPairs(16 - inhabitant)) << 60n }),
          ),
      },
    };
  },
  describe: (guest, value) => immediately(() => summary(guest, guest.memory.load(data, value))),
  bridge: {
    className: "NSData",
    toObject: (guest, value) => immediately(() => toObject(guest, guest.memory.load(data, value))),
    *fromObject(guest, value, object) {
      guest.memory.store(data, value, makeData(guest, yield* foundation(guest).bytesOf(object)));
      return true;
    },
  },
};

export const dataTypes: readonly SystemType[] = [dataType, storageClass];

const storageField = (field: number): Exports[string] =>
  swiftFunction([], uint64, ({ memory }, { self }) => memory.u64(self + field));

export const dataFunctions: Exports = {
  $s10Foundation4DataV19_bridgeToObjectiveCSo6NSDataCyF: hostFunction([data], id, toObject),
  $s10Foundation4DataV36_unconditionallyBridgeFromObjectiveCyACSo6NSDataCSgFZ: hostFunction(
    [id],
    data,
    function* (guest, object) {
      return makeData(guest, yield* foundation(guest).bytesOf(object));
    },
  ),
  $s10Foundation4DataV5countSivg: hostFunction(
    [data],
    sizeT,
    (guest, bits) => bytesOfData(guest, bits).length,
  ),
  $s10Foundation4DataV11descriptionSSvg: hostFunction([data], string, (guest, bits) =>
    makeString(guest, summary(guest, bits)),
  ),

  $s10Foundation4DataV15_RepresentationOyAESWcfC: hostFunction([ptr, ptr], data, (guest, start, end) =>
    makeData(guest, bytesAt(guest, start, end - start)),
  ),
  $s10Foundation4DataV15_RepresentationO6append10contentsOfySW_tF: swiftFunction(
    [ptr, ptr],
    none,
    (guest, { self }, start, end) => append(guest, self, bytesAt(guest, start, end - start)),
  ),
  $s10Foundation4DataV6appendyyACF: swiftFunction([data], none, (guest, { self }, other) =>
    append(guest, self, bytesOfData(guest, other)),
  ),

  $s10Foundation13__DataStorageC6_bytesSvSgvg: storageField(Storage.bytes),
  $s10Foundation13__DataStorageC7_lengthSivg: storageField(Storage.length),
  // Each buffer starts at index 0, since nothing here copies only part of one.
  $s10Foundation13__DataStorageC7_offsetSivg: hostFunction([], sizeT, () => 0),
  $s10Foundation13__DataStorageC6lengthACSi_tcfc: swiftFunction([sizeT], ptr, (guest, { self }, length) =>
    initializeStorage(guest, self, length),
  ),
  $s10Foundation13__DataStorageC5bytes6lengthACSVSg_Sitcfc: swiftFunction(
    [ptr, sizeT],
    ptr,
    (guest, { self }, bytes, length) =>
      initializeStorage(guest, self, length, bytes && length ? guest.memory.bytes(bytes, length) : undefined),
  ),
};
