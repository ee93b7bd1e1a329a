export const BranchKind = { jump: 1, call: 2, return: 3 } as const;

/** What the offsets in {@link Branches} count from. */
export const BRANCH_BASE: number = 2 ** 32;

/**
 * One thread's unconditional branches, in the order that they ran. They are valid until the sink returns.
 * A host function that goes on at the link register makes a `return`, and one that goes on elsewhere a `call`.
 */
export interface Branches {
  readonly length: number;
  /** The total over all threads, including the branch. */
  instructions(index: number): number;
  /** One of {@link BranchKind}. */
  kind(index: number): number;
  /** These three are offsets from {@link BRANCH_BASE}. */
  source(index: number): number;
  target(index: number): number;
  sp(index: number): number;
}

export interface BranchSink {
  /** Branches come in batches, but always before any later event. */
  branches(batch: Branches): void;
  /** Another thread takes the CPU. */
  switched(thread: number): void;
}
