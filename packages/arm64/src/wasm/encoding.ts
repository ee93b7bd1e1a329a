import type { Type } from "./value.ts";

export const TYPE_CODES: Record<Type, number> = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };

export function pushUnsigned(bytes: number[], value: number): number[] {
  let rest = value;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest | 0);
  return bytes;
}

export function pushSigned(bytes: number[], value: number | bigint): number[] {
  let rest = value;
  while (typeof rest === "bigint" && (rest > 2 ** 52 || rest < -(2 ** 52))) {
    bytes.push(Number(rest & 0x7fn) | 0x80);
    rest >>= 7n;
  }
  let small = Number(rest);
  for (; small > 63 || small < -64; small = Math.floor(small / 128)) bytes.push((small & 0x7f) | 0x80);
  bytes.push(small & 0x7f);
  return bytes;
}

export function pushConstant(bytes: number[], type: Type, value: number | bigint): void {
  if (type === "i32" || type === "i64") {
    bytes.push(type === "i32" ? 0x41 : 0x42);
    pushSigned(bytes, value);
  } else if (type === "v128") {
    const halves = BigUint64Array.of(BigInt(value), BigInt(value) >> 64n);
    bytes.push(0xfd, 0x0c, ...new Uint8Array(halves.buffer));
  } else {
    const float = (type === "f32" ? Float32Array : Float64Array).of(Number(value));
    bytes.push(type === "f32" ? 0x43 : 0x44, ...new Uint8Array(float.buffer));
  }
}
