// Several phases read one image, and in `check` several programs do. Each slice is decoded once for them all.
import type { Files, PlannedImage } from "@premain/phase";
import { MachO } from "../index.ts";

/** What is here lives only as long as the `Files` that it was read through. */
const decoded = new WeakMap<Files, WeakMap<Uint8Array, Map<number, MachO>>>();

/** `bytes` is a whole file, as `files` gave it. */
export function sharedSlice(files: Files, bytes: Uint8Array, offset: number, size: number): MachO {
  const byFile = decoded.get(files) ?? new WeakMap();
  const byOffset = byFile.get(bytes) ?? new Map<number, MachO>();
  const image = byOffset.get(offset) ?? new MachO(bytes.subarray(offset, offset + size));
  decoded.set(files, byFile.set(bytes, byOffset.set(offset, image)));
  return image;
}

/** A planned image's slice, or `undefined` for a system library. */
export function openImage(
  files: Files,
  { path, file }: Pick<PlannedImage, "path" | "file">,
): MachO | undefined {
  const bytes = file && files.read(path);
  return bytes && sharedSlice(files, bytes, file.sliceOffset, file.sliceSize);
}
