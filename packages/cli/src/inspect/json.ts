import { printable } from "../terminal.ts";
import type { Output } from "./output.ts";

/**
 * Writes indented JSON. An iterator is written as an array with one entry on each line, as it is read:
 * a large image has more fixups than fit in one string.
 */
export function writeJson(output: Output, value: unknown, indent = ""): void {
  const inner = `${indent}  `;
  if (typeof value !== "object" || value === null) {
    output.raw(compact(value));
    return;
  }
  const isList = Symbol.iterator in value;
  let separator = "\n";
  const startEntry = (label: string): void => {
    output.raw(`${separator}${inner}${label}`);
    separator = ",\n";
  };
  output.raw(isList ? "[" : "{");
  if (Symbol.iterator in value && !Array.isArray(value)) {
    for (const entry of value as Iterable<unknown>) startEntry(compact(entry));
  } else {
    for (const [key, entry] of Object.entries(value)) {
      if (entry === undefined) continue;
      startEntry(isList ? "" : `${compact(key)}: `);
      writeJson(output, entry, inner);
    }
  }
  output.raw(`${separator === "\n" ? "" : `\n${indent}`}${isList ? "]" : "}"}`);
}

function compact(value: unknown): string {
  return printable(JSON.stringify(value));
}
