import { type MachO, SpecialOrdinal } from "@premain/macho-parser";
import type { Diagnostic } from "@premain/phase";
import type { Output } from "./output.ts";

export type Report = (diagnostic: Omit<Diagnostic, "image">) => void;

/** One way of looking at an image, in both forms. */
export interface View {
  /** The fields that it adds to the image's entry. */
  json(image: MachO, report: Report): Record<string, unknown>;
  text(image: MachO, output: Output, report: Report): void;
}

const SPECIAL_LIBRARIES: Readonly<Record<number, string>> = {
  [SpecialOrdinal.self]: "<this-image>",
  [SpecialOrdinal.mainExecutable]: "<main-executable>",
  [SpecialOrdinal.flat]: "<flat-namespace>",
  [SpecialOrdinal.weak]: "<weak-def-coalesce>",
};

/** The install name that an ordinal stands for. */
export function libraryPath(image: MachO, ordinal: number): string {
  return image.dependencies[ordinal - 1]?.path ?? SPECIAL_LIBRARIES[ordinal] ?? `<ordinal ${ordinal}>`;
}

export function shortName(installName: string): string {
  return installName.slice(installName.lastIndexOf("/") + 1);
}

/** The names of the bits that are set. */
export function flagNames(flags: number, names: Readonly<Record<string, number>>): string[] {
  return Object.keys(names).filter((name) => (flags & names[name]) !== 0);
}

/** A labelled line of a summary. One without a value is left out. */
export function field(output: Output, label: string, value: string | false | undefined): void {
  if (value) output.line(`  ${label.padEnd(14)}${value}`);
}

/** ` [weak, delayed]`, from the notes that apply. */
export function notes(...candidates: readonly (string | false | undefined)[]): string {
  const present = candidates.filter(Boolean);
  return present.length === 0 ? "" : ` [${present.join(", ")}]`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Maps lazily, so that a long listing is never held whole. */
export function* each<Item, Result>(
  items: Iterable<Item>,
  describe: (item: Item) => Result,
): Generator<Result> {
  for (const item of items) yield describe(item);
}
