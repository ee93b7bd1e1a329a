import { createHash } from "node:crypto";

export const DIGEST_SIZE = 32;

export function digest(data: Uint8Array | string): Buffer {
  return createHash("sha256").update(data).digest();
}
