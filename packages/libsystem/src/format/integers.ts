import type { Address, GuestMemory } from "@premain/phase/guest";

/** The length modifiers of `printf` and `scanf`, for a regular expression. */
export const LENGTH_PATTERN = "hh|ll|[hlLjztq]";

/** The size of the integer that a conversion takes. `%D`, `%O` and `%U` are BSD's names for `%ld`, `%lo` and `%lu`. */
export function integerBits(length: string, letter: string): number {
  if ("DOUp".includes(letter)) return 64;
  if (length === "") return 32;
  return length === "hh" ? 8 : length === "h" ? 16 : 64;
}

export function storeInteger(memory: GuestMemory, address: Address, bits: number, value: bigint): void {
  const low = BigInt.asUintN(bits, value);
  if (bits === 64) memory.setU64(address, low);
  else if (bits === 32) memory.setU32(address, Number(low));
  else if (bits === 16) memory.setU16(address, Number(low));
  else memory.setU8(address, Number(low));
}
