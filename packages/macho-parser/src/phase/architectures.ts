import { overlap, type PlanOptions } from "@premain/phase";
import { identify, MalformedImage, type Slice, slices } from "../index.ts";
import { describeImage, openSlice } from "./image-file.ts";
import { versionsRunning } from "./policy.ts";
import { bestSlice } from "./slice-choice.ts";

/**
 * The architectures of a program that are worth checking, the best first: those that some judged OS version
 * runs, or all of them if none does. Empty for a file whose slices cannot be read.
 */
export function architecturesOf(
  bytes: Uint8Array | undefined,
  { os, minimumOS = 0 }: Pick<PlanOptions, "os" | "minimumOS">,
): string[] {
  if (!bytes || identify(bytes) === "unknown" || identify(bytes) === "archive") return [];
  try {
    const all = slices(bytes);
    const runs = (slice: Slice): boolean => {
      const file = describeImage(openSlice(slice), slice);
      return (
        !file ||
        overlap(versionsRunning(file), { oldest: os ?? Math.max(file.minOS, minimumOS), newest: os }) !==
          undefined
      );
    };
    const chosen = all.some(runs) ? all.filter(runs) : all;
    return [...new Set([bestSlice(chosen), ...chosen].map(({ arch }) => arch))];
  } catch (error) {
    if (error instanceof MalformedImage) return [];
    throw error;
  }
}
