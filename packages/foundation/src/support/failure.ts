import { type Address, NOT_FOUND, type Range } from "@premain/phase/guest";

/** Thrown by a model to raise an `NSException` from the function or method that the guest called. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly exceptionName: string;
  readonly reason: (caller: string) => string;

  constructor(exceptionName: string, reason: (caller: string) => string) {
    super(reason("Foundation"));
    this.exceptionName = exceptionName;
    this.reason = reason;
  }
}

export const INVALID_ARGUMENT = "NSInvalidArgumentException";
export const INCONSISTENCY = "NSInternalInconsistencyException";
export const OUT_OF_RANGE = "NSRangeException";

/** Raises with a reason in Apple's usual form, `*** -[Class selector]: problem`. */
export function fail(name: string, problem: string): never {
  throw new Failure(name, (caller) => `*** ${caller}: ${problem}`);
}

export function failVerbatim(name: string, reason: string): never {
  throw new Failure(name, () => reason);
}

export function required(object: Address, problem = "nil argument"): Address {
  return object || fail(INVALID_ARGUMENT, problem);
}

/** An `NSUInteger` in decimal. A number holds the two that are printed most, -1 and `NSNotFound`, one too high. */
export function formatIndex(index: number): string {
  return String(index >= NOT_FOUND ? BigInt(index) - 1n : index);
}

export function formatRange({ location, length }: Range): string {
  return `{${formatIndex(location)}, ${formatIndex(length)}}`;
}

export function endOf({ location, length }: Range): number {
  return location + length;
}

export function checkRange(range: Range, length: number, kind: "string" | "data"): void {
  if (range.location >= 0 && range.length >= 0 && endOf(range) <= length) return;
  if (kind === "data") fail(OUT_OF_RANGE, `range ${formatRange(range)} exceeds data length ${length}`);
  fail(OUT_OF_RANGE, `Range ${formatRange(range)} out of bounds; string length ${length}`);
}
