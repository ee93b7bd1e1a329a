import { type Guest, type GuestTask, isFileError } from "@premain/phase/guest";
import { Errno } from "../errno.ts";

function fail(guest: Guest, error: unknown): void {
  if (!isFileError(error)) throw error;
  guest.errno = Errno[error.code];
}

/** C's convention for a file operation: a `FileError` sets `errno`, and the result is then -1. */
export function withErrno(guest: Guest, operation: () => number): number {
  try {
    return operation();
  } catch (error) {
    fail(guest, error);
    return -1;
  }
}

/** {@link withErrno} for an operation that may wait. */
export function* taskWithErrno(guest: Guest, task: GuestTask<number>): GuestTask<number> {
  try {
    return yield* task;
  } catch (error) {
    fail(guest, error);
    return -1;
  }
}
