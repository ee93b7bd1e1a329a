import type { Address, Guest } from "@premain/phase/guest";
import { allocatePointers } from "../runtime/layout.ts";

/**
 * The result of a `…_copy…List` function: an array for the caller to free, which ends with a null item, or null when
 * there are no items. An item is `width` pointers.
 */
export function copyOut(
  guest: Guest,
  pointers: readonly Address[],
  countAddress: Address,
  width = 1,
): Address {
  if (countAddress !== 0) guest.memory.setU32(countAddress, pointers.length / width);
  return pointers.length === 0
    ? 0
    : allocatePointers(guest, [...pointers, ...new Array<Address>(width).fill(0)]);
}
