// No thread is pre-empted inside a host function, so each of these is atomic as it stands.
import {
  type Address,
  bool,
  type Exports,
  type Guest,
  hostFunction,
  int64,
  named,
  none,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { storeInteger } from "../format/integers.ts";
import { compare } from "../string/memory.ts";

function load({ memory }: Guest, bits: number, address: Address): bigint {
  return bits === 64 ? memory.load(int64, address) : BigInt(memory.i32(address));
}

function withBarrier(name: string, symbol: Exports[string]): Exports {
  return named(`OSAtomic${name} OSAtomic${name}Barrier`, symbol);
}

/** Gives the value before and after. */
function modify(
  guest: Guest,
  bits: number,
  address: Address,
  change: (value: bigint) => bigint,
): [bigint, bigint] {
  const before = load(guest, bits, address);
  storeInteger(guest.memory, address, bits, change(before));
  return [before, load(guest, bits, address)];
}

function arithmetic(bits: number): Exports {
  const step = (amount: bigint): Exports[string] =>
    hostFunction(
      [ptr],
      int64,
      (guest, address) => modify(guest, bits, address, (value) => value + amount)[1],
    );
  return {
    ...withBarrier(
      `Add${bits}`,
      hostFunction(
        [int64, ptr],
        int64,
        (guest, amount, address) => modify(guest, bits, address, (value) => value + amount)[1],
      ),
    ),
    ...withBarrier(`Increment${bits}`, step(1n)),
    ...withBarrier(`Decrement${bits}`, step(-1n)),
  };
}

function bitwise(name: string, combine: (value: bigint, mask: bigint) => bigint): Exports {
  const giving = (which: 0 | 1): Exports[string] =>
    hostFunction(
      [int64, ptr],
      int64,
      (guest, mask, address) => modify(guest, 32, address, (value) => combine(value, mask))[which],
    );
  return { ...withBarrier(`${name}32`, giving(1)), ...withBarrier(`${name}32Orig`, giving(0)) };
}

function compareAndSwap(type: string, bits: number): Exports {
  return withBarrier(
    `CompareAndSwap${type}`,
    hostFunction([int64, int64, ptr], bool, (guest, expected, replacement, address) => {
      const matches = load(guest, bits, address) === BigInt.asIntN(bits, expected);
      if (matches) storeInteger(guest.memory, address, bits, replacement);
      return matches;
    }),
  );
}

/** Bits are numbered from the top of each byte. */
function testAnd(name: string, sets: boolean): Exports {
  return withBarrier(
    `TestAnd${name}`,
    hostFunction([uint, ptr], bool, ({ memory }, bit, base) => {
      const [address, mask] = [base + (bit >>> 3), 0x80 >> (bit & 7)];
      const byte = memory.u8(address);
      memory.setU8(address, sets ? byte | mask : byte & ~mask);
      return (byte & mask) !== 0;
    }),
  );
}

/** `<libkern/OSAtomic.h>`, and what compilers call for an `_Atomic` type that is too large for one instruction. */
export const atomicsHeader = (): Exports => ({
  ...arithmetic(32),
  ...arithmetic(64),
  ...bitwise("And", (value, mask) => value & mask),
  ...bitwise("Or", (value, mask) => value | mask),
  ...bitwise("Xor", (value, mask) => value ^ mask),
  ...compareAndSwap("32", 32),
  ...compareAndSwap("Int", 32),
  ...compareAndSwap("64", 64),
  ...compareAndSwap("Long", 64),
  ...compareAndSwap("Ptr", 64),
  ...testAnd("Set", true),
  ...testAnd("Clear", false),

  OSAtomicEnqueue: hostFunction([ptr, ptr, sizeT], none, ({ memory }, list, element, linkOffset) => {
    memory.copy(element + linkOffset, list, 8);
    memory.setPointer(list, element);
  }),
  OSAtomicDequeue: hostFunction([ptr, sizeT], ptr, ({ memory }, list, linkOffset) => {
    const element = memory.pointer(list);
    if (element !== 0) memory.copy(list, element + linkOffset, 8);
    return element;
  }),

  __atomic_load: hostFunction([sizeT, ptr, ptr], none, ({ memory }, size, object, result) =>
    memory.copy(result, object, size),
  ),
  __atomic_store: hostFunction([sizeT, ptr, ptr], none, ({ memory }, size, object, value) =>
    memory.copy(object, value, size),
  ),
  __atomic_exchange: hostFunction([sizeT, ptr, ptr, ptr], none, ({ memory }, size, object, value, result) => {
    const before = memory.bytes(object, size).slice();
    memory.copy(object, value, size);
    memory.write(result, before);
  }),
  __atomic_compare_exchange: hostFunction(
    [sizeT, ptr, ptr, ptr],
    bool,
    ({ memory }, size, object, expected, value) => {
      const matches = compare(memory, object, expected, size) === 0;
      memory.copy(matches ? object : expected, matches ? value : object, size);
      return matches;
    },
  ),
});
