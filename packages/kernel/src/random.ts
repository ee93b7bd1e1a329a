import type { Random } from "@premain/phase/guest";

/** Doty-Humphrey's Small Fast Counting generator (sfc32). Node has no seeded one. */
export function seededRandom(seed: number): Random {
  let a = 0;
  let b = seed | 0;
  let c = Math.floor(seed / 2 ** 32) | 0;
  let counter = 1;
  const u32 = (): number => {
    const result = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  // Its first outputs still resemble the seed.
  for (let round = 0; round < 15; round++) u32();
  return {
    u32,
    fill(bytes) {
      for (let index = 0; index < bytes.length; index++) bytes[index] = u32();
    },
  };
}
