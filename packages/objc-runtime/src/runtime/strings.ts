import { type Address, type Guest, guestState } from "@premain/phase/guest";

const strings = guestState(() => new Map<string, Address>());

/** A string that the runtime hands out and never frees. */
export function lastingString(guest: Guest, text: string): Address {
  const address = strings(guest).get(text) ?? guest.heap.allocateString(text);
  strings(guest).set(text, address);
  return address;
}

/** A copy of a string that the caller may free. An encoding that is not known stays as it is. */
export function keepString(guest: Guest, text: Address): Address {
  if (guest.hostSymbolAt(text)?.unmodelled) return text;
  return guest.heap.allocateString(text === 0 ? "" : guest.memory.cStringBytes(text));
}
