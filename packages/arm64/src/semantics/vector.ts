import { blend, bytesVector, lane, lanes, shuffle, splat, withLane, zeroVector } from "../wasm/simd.ts";
import { i32, type Value } from "../wasm/value.ts";
import { type Effect, type Machine, rd } from "./machine.ts";

const BYTE_INDICES = Array.from({ length: 16 }, (_, index) => index);

/** Keeps the low `count` bytes, and clears the rest. */
export function lowBytes(vector: Value, count: Value): Value {
  if (count.constant === undefined)
    return vector.and(lanes("gtSigned", 0, splat(0, count), bytesVector(BYTE_INDICES)));
  if (count.constant === 16) return vector;
  return shuffle(0, vector, zeroVector(), (index) =>
    index < Number(count.constant) ? index : (index + 8) | 16,
  );
}

/** Keeps the low `1 << size` bytes. */
export function lowPart(vector: Value, size: number): Value {
  return lowBytes(vector, i32(1 << size));
}

/** Clears the upper half unless the Q bit is set. */
export function byQ(machine: Machine, vector: Value): Value {
  return lowBytes(vector, i32(8).shl(machine.field(30)));
}

/** Writes a 64-bit or 128-bit result to Vd. */
export function setVector(machine: Machine, vector: Value): Effect {
  machine.setV(rd(machine), byQ(machine, vector));
}

/** Copies one lane to all lanes. */
export function broadcast(vector: Value, size: number, index: Value): Value {
  if (index.constant !== undefined) return shuffle(size, vector, vector, () => Number(index.constant));
  const withinLane = bytesVector(BYTE_INDICES.map((byte) => byte & ((1 << size) - 1)));
  return lanes("swizzle", 0, vector, splat(0, index.shl(size)).or(withinLane));
}

export function element(vector: Value, size: number, index: Value, signed = false): Value {
  if (index.constant !== undefined) return lane(vector, size, Number(index.constant), signed);
  return lane(broadcast(vector, size, index), size, 0, signed);
}

export function withElement(vector: Value, size: number, index: Value, value: Value): Value {
  if (index.constant !== undefined) return withLane(vector, size, Number(index.constant), value);
  const chosen = lanes("eq", 0, bytesVector(BYTE_INDICES.map((byte) => byte >> size)), splat(0, index));
  return blend(chosen, splat(size, value), vector);
}

/** The bytes of `first` and `second`, laid end to end, from `start` onwards. */
export function bytesFrom(first: Value, second: Value, start: Value): Value {
  if (start.constant !== undefined)
    return shuffle(0, first, second, (index) => index + Number(start.constant));
  return lookUp([first, second], lanes("add", 0, bytesVector(BYTE_INDICES), splat(0, start)));
}

/** The byte at each index in a table of vectors, or zero beyond its end. */
export function lookUp(table: readonly Value[], indices: Value): Value {
  const parts = table.map((vector, position) =>
    lanes("swizzle", 0, vector, position ? lanes("sub", 0, indices, splat(0, 16 * position)) : indices),
  );
  return parts.reduce((all, part) => all.or(part));
}

/** Interleaves the lanes of the low (0) or high (1) halves. */
export function zip(size: number, first: Value, second: Value, half: number): Value {
  const count = 16 >> size;
  return shuffle(size, first, second, (index) => (index & 1) * count + ((half * count + index) >> 1));
}

/** The even (0) or odd (1) lanes of `first`, then those of `second`. */
export function unzip(size: number, first: Value, second: Value, parity: number): Value {
  return shuffle(size, first, second, (index) => 2 * index + parity);
}

export function highHalf(vector: Value): Value {
  return zip(3, vector, zeroVector(), 1);
}
