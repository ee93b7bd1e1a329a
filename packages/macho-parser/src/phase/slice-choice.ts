import type { Slice } from "../index.ts";

/** As devices grade them, best first. */
const BY_GRADE = [
  "arm64e",
  "arm64",
  "x86_64h",
  "x86_64",
  "arm64_32",
  "armv7k",
  "armv7s",
  "armv7",
  "armv6",
  "i386",
];

/** What premain's CPU runs. It signs no pointers, so plain arm64 comes first. */
export const RUNNABLE: readonly string[] = ["arm64", "arm64e"];

/** What else a process's CPU can load, best first. */
const ALSO_LOADS: Readonly<Record<string, readonly string[]>> = {
  x86_64: ["x86_64h"],
  x86_64h: ["x86_64"],
  armv7s: ["armv7", "armv6", "arm"],
  armv7: ["armv6", "arm"],
  armv6: ["armv5", "armv4t", "arm"],
  ppc: ["ppc970", "ppc7450", "ppc7400", "ppc750"],
  ppc750: ["ppc"],
  ppc7400: ["ppc750", "ppc"],
  ppc7450: ["ppc7400", "ppc750", "ppc"],
  ppc970: ["ppc7450", "ppc7400", "ppc750", "ppc"],
};

/** The slice of the earliest architecture in the list. Ties go to the earlier slice. */
export function firstOf(all: readonly Slice[], architectures: readonly string[]): Slice | undefined {
  return architectures.flatMap((arch) => all.filter((slice) => slice.arch === arch)).at(0);
}

/** The slice that a current device would pick. */
export function bestSlice(all: readonly Slice[]): Slice {
  return firstOf(all, BY_GRADE) ?? all[0];
}

export function librarySlice(all: readonly Slice[], processArch: string): Slice | undefined {
  return firstOf(all, [processArch, ...(ALSO_LOADS[processArch] ?? [])]);
}
