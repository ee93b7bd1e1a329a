import { Buffer } from "node:buffer";
import type { Address } from "@premain/phase/guest";
import type { GuestString } from "./guest-string.ts";

export const NPOS = 2 ** 64;

export type Characters = Uint8Array | Int32Array;

export function lengthAt({ guest: { memory }, unit }: GuestString, text: Address): number {
  if (unit === 1) return memory.cStringBytes(text).length;
  let length = 0;
  while (memory.u32(text + 4 * length) !== 0) length++;
  return length;
}

export function charactersAt({ guest, unit }: GuestString, address: Address, length: number): Characters {
  const bytes = guest.memory.bytes(address, length * unit);
  if (unit === 1) return bytes;
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : Uint8Array.from(bytes);
  return new Int32Array(aligned.buffer, aligned.byteOffset, length);
}

export function compare(first: Characters, second: Characters): number {
  if (first instanceof Uint8Array && second instanceof Uint8Array) return Buffer.compare(first, second);
  const index = first.findIndex((character, at) => character !== second[at]);
  return Math.sign(
    index < 0 || index >= second.length ? first.length - second.length : first[index] - second[index],
  );
}

/** The first index from `start`, going by `step` between 0 and `last`, that passes the test. */
export function scan(start: number, last: number, step: 1 | -1, test: (index: number) => boolean): number {
  for (let index = step < 0 ? Math.min(start, last) : start; index >= 0 && index <= last; index += step)
    if (test(index)) return index;
  return NPOS;
}

export function find(text: Characters, wanted: ArrayLike<number>, start: number, step: 1 | -1): number {
  return scan(start, text.length - wanted.length, step, (index) => {
    let matched = 0;
    while (matched < wanted.length && text[index + matched] === wanted[matched]) matched++;
    return matched === wanted.length;
  });
}
