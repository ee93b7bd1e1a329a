import { pushUnsigned } from "./encoding.ts";
import { i32, type Type, Value } from "./value.ts";

/** By type, then by size in bytes. A signed load is the unsigned opcode minus one. */
const LOADS: Record<Type, Record<number, number[]>> = {
  i32: { 1: [0x2d], 2: [0x2f], 4: [0x28] },
  i64: { 1: [0x31], 2: [0x33], 4: [0x35], 8: [0x29] },
  f32: { 4: [0x2a] },
  f64: { 8: [0x2b] },
  v128: { 4: [0xfd, 0x5c], 8: [0xfd, 0x5d], 16: [0xfd, 0x00] },
};

const STORES: Record<Type, Record<number, number[]>> = {
  i32: { 1: [0x3a], 2: [0x3b], 4: [0x36] },
  i64: { 1: [0x3c], 2: [0x3d], 4: [0x3e], 8: [0x37] },
  f32: { 4: [0x38] },
  f64: { 8: [0x39] },
  v128: { 16: [0xfd, 0x0b] },
};

export const SIZES: Record<Type, number> = { i32: 4, i64: 8, f32: 4, f64: 8, v128: 16 };

/** A place in linear memory. */
export interface Place {
  readonly base: Value;
  readonly offset: number;
}

export function at(offset: number, base: Value = i32(0)): Place {
  return base.constant ? { base: i32(0), offset: offset + (Number(base.constant) >>> 0) } : { base, offset };
}

export function after(place: Place, distance: number): Place {
  return { base: place.base, offset: place.offset + distance };
}

/** Reads when the value is used, not now: pin it if a store may come between. */
export function load(type: Type, place: Place, size: number = SIZES[type], signed = false): Value {
  const operator = [...LOADS[type][size], 0];
  if (signed && size < SIZES[type]) operator[0]--;
  return new Value(type, pushUnsigned(operator, place.offset), [place.base]);
}

export function storeOpcode(type: Type, size: number): readonly number[] {
  return STORES[type][size];
}
