export const CallKind = { jump: 1, call: 2, return: 3 } as const;

/** The bytes of a record: the count as a double, then the kind, source, target and sp as 32 bits each. */
export const RECORD_SIZE: number = 24;
export const RECORD_CAPACITY: number = 4096;

/**
 * Unconditional branches in the order that they ran. Addresses are offsets in the window.
 * The records are valid only until the sink returns.
 *
 * BL and BLR are calls, and RET is a return. B and BR are jumps, which are tail calls if the target is another function.
 * A host call that goes on at x30 is a return, and one that goes on elsewhere is a call.
 */
export class CallRecords {
  readonly length: number;
  readonly #words: Uint32Array;
  readonly #doubles: Float64Array;

  constructor(buffer: ArrayBuffer, start: number, length: number) {
    this.length = length;
    this.#words = new Uint32Array(buffer, start, (length * RECORD_SIZE) / 4);
    this.#doubles = new Float64Array(buffer, start, (length * RECORD_SIZE) / 8);
  }

  /** One record, for a branch that the host makes while the CPU is stopped. */
  static of(instructions: number, kind: number, source: number, target: number, sp: number): CallRecords {
    const records = new CallRecords(new ArrayBuffer(RECORD_SIZE), 0, 1);
    records.#doubles[0] = instructions;
    records.#words.set([kind, source, target, sp], 2);
    return records;
  }

  /** The total so far, including the branch. */
  instructions(index: number): number {
    return this.#doubles[3 * index];
  }
  /** One of `CallKind`. */
  kind(index: number): number {
    return this.#words[6 * index + 2];
  }
  source(index: number): number {
    return this.#words[6 * index + 3];
  }
  target(index: number): number {
    return this.#words[6 * index + 4];
  }
  sp(index: number): number {
    return this.#words[6 * index + 5];
  }
}
