import { fileSystem, type Guest, ifPossible } from "@premain/phase/guest";

/** The part of a planner's `Files` that reading a bundle needs. */
export interface BundleReader {
  stat(path: string): { readonly kind: string; readonly size: number } | undefined;
  read(path: string): Uint8Array | undefined;
  list(path: string): readonly string[] | undefined;
}

/** Reads what a running guest can see, and reports the bytes as its work. */
export function guestReader(guest: Guest): BundleReader {
  const files = fileSystem(guest);
  return {
    stat: (path) => ifPossible(() => files.stat(path)),
    list: (path) => ifPossible(() => files.list(path).map(({ name }) => name)),
    read(path) {
      const bytes = ifPossible(() => files.readFile(path));
      if (bytes !== undefined) guest.work("file-read", bytes.length, path);
      return bytes;
    },
  };
}
