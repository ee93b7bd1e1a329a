const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const rotate = (value: bigint, bits: bigint): bigint => wrap(value << bits) | (value >> (64n - bits));

/** The words of a {@link SipHash}, in the order that Swift's `Hasher` stores them. */
export type SipState = [buffer: bigint, v0: bigint, v1: bigint, v2: bigint, v3: bigint];

/** SipHash-1-3, fed in pieces. `buffer` has the bytes of an unfinished word, and the length in its top byte. */
export class SipHash {
  readonly state: SipState;

  constructor(state: SipState) {
    this.state = state;
  }

  static keyed(first: bigint, second: bigint): SipHash {
    return new SipHash([
      0n,
      first ^ 0x736f6d6570736575n,
      second ^ 0x646f72616e646f6dn,
      first ^ 0x6c7967656e657261n,
      second ^ 0x7465646279746573n,
    ]);
  }

  update(bytes: Uint8Array): this {
    let length = this.state[0] >> 56n;
    let word = BigInt.asUintN(56, this.state[0]);
    for (const byte of bytes) {
      word |= BigInt(byte) << (8n * (length & 7n));
      if ((++length & 7n) !== 0n) continue;
      this.#compress(word);
      word = 0n;
    }
    this.state[0] = wrap(length << 56n) | word;
    return this;
  }

  finish(): bigint {
    const { state } = this;
    this.#compress(state[0]);
    state[3] ^= 0xffn;
    for (let round = 0; round < 3; round++) this.#round();
    return state[1] ^ state[2] ^ state[3] ^ state[4];
  }

  #compress(word: bigint): void {
    this.state[4] ^= word;
    this.#round();
    this.state[1] ^= word;
  }

  #round(): void {
    let [, v0, v1, v2, v3] = this.state;
    v0 = wrap(v0 + v1);
    v1 = rotate(v1, 13n) ^ v0;
    v2 = wrap(v2 + v3);
    v3 = rotate(v3, 16n) ^ v2;
    v0 = wrap(rotate(v0, 32n) + v3);
    v3 = rotate(v3, 21n) ^ v0;
    v2 = wrap(v2 + v1);
    v1 = rotate(v1, 17n) ^ v2;
    this.state.splice(1, 4, v0, v1, rotate(v2, 32n), v3);
  }
}
