import {
  type Address,
  type Guest,
  type GuestTask,
  guestState,
  loader,
  none,
  ptr,
} from "@premain/phase/guest";

const replacements = guestState(() => new Map<string, Address>());

/** The program's own definition of an `operator new` or `delete`, or 0. The library must use it too. */
export function replacementOf(guest: Guest, symbol: string): Address {
  let address = replacements(guest).get(symbol);
  if (address === undefined) {
    const found = loader(guest).findSymbol(symbol);
    address = found === loader(guest).systemSymbol(symbol) ? 0 : found;
    replacements(guest).set(symbol, address);
  }
  return address;
}

/** `operator delete`. */
export function* deallocate(guest: Guest, address: Address): GuestTask {
  const replacement = replacementOf(guest, "_ZdlPv");
  if (replacement === 0) guest.heap.free(address);
  else yield* guest.call(replacement, [ptr], none, address);
}
