/** A column of locations and a column of what goes there. */
export class Locations {
  readonly #at: Uint32Array;
  readonly #to: Uint32Array;
  #count = 0;
  #ascending = true;

  constructor(capacity: number) {
    this.#at = new Uint32Array(capacity);
    this.#to = new Uint32Array(capacity);
  }

  add(at: number, to: number): void {
    if (this.#count > 0 && at < this.#at[this.#count - 1]) this.#ascending = false;
    this.#at[this.#count] = at;
    this.#to[this.#count++] = to;
  }

  /** By ascending location. Rows for one location keep their order, so the last still wins. */
  sorted(): [at: Uint32Array, to: Uint32Array] {
    let at = this.#at.slice(0, this.#count);
    let to = this.#to.slice(0, this.#count);
    if (this.#ascending) return [at, to];
    // Opcode binds are ordered by symbol. A radix sort is stable, and linear in a million of them.
    let spareAt = new Uint32Array(at.length);
    let spareTo = new Uint32Array(at.length);
    for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
      distribute(at, to, spareAt, spareTo, shift);
      [at, to, spareAt, spareTo] = [spareAt, spareTo, at, to];
    }
    return [at, to];
  }
}

const DIGIT_BITS = 11;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;

function distribute(
  at: Uint32Array,
  to: Uint32Array,
  sortedAt: Uint32Array,
  sortedTo: Uint32Array,
  shift: number,
): void {
  const starts = new Uint32Array(DIGIT_MASK + 2);
  for (let row = 0; row < at.length; row++) starts[((at[row] >>> shift) & DIGIT_MASK) + 1]++;
  for (let digit = 0; digit < DIGIT_MASK; digit++) starts[digit + 1] += starts[digit];
  for (let row = 0; row < at.length; row++) {
    const position = starts[(at[row] >>> shift) & DIGIT_MASK]++;
    sortedAt[position] = at[row];
    sortedTo[position] = to[row];
  }
}
