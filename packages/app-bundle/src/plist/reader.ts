import { fileSystem, type Guest, isFileError } from "@premain/phase/guest";

/** The part of a planner's `Files` that reading a bundle needs. */
export interface BundleReader {
  stat(path: string): { readonly kind: string; readonly size: number } | undefined;
  read(path: string): Uint8Array | undefined;
  list(path: string): readonly string[] | undefined;
}

function orUndefined<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (isFileError(error)) return undefined;
    throw error;
  }
}

/** Reads what a running guest can see, and reports the bytes as its work. */
export function guestReader(guest: Guest): BundleReader {
  const files = fileSystem(guest);
  return {
    stat: (path) => orUndefined(() => files.stat(path)),
    list: (path) => orUndefined(() => files.list(path).map(({ name }) => name)),
    read(path) {
      const bytes = orUndefined(() => files.readFile(path));
      if (bytes !== undefined) guest.work("file-read", bytes.length, path);
      return bytes;
    },
  };
}
