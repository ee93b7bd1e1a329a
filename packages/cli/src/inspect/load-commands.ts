import { formatVersion, hex, type LoadCommand, Protection, type Section } from "@premain/macho-parser";
import type { Output } from "./output.ts";
import type { View } from "./view.ts";

type Fields = Record<string, unknown>;

const VERSION_FIELD = /^(minimumOs|sdk|version|currentVersion|compatibilityVersion)$/;
const HEX_FIELD = /^(address|initAddress|programCounter|flags|code|checksum)$/;

function formatProtection(bits: number): string {
  const { READ, WRITE, EXECUTE } = Protection;
  return `${bits & READ ? "r" : "-"}${bits & WRITE ? "w" : "-"}${bits & EXECUTE ? "x" : "-"}`;
}

/** The parser's own fields, with packed values spelled out. */
function present(value: unknown, key = ""): unknown {
  if (typeof value === "number") {
    if (VERSION_FIELD.test(key)) return formatVersion(value);
    if (key.endsWith("Protection")) return formatProtection(value);
    return HEX_FIELD.test(key) ? hex(value) : value;
  }
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  if (Array.isArray(value)) return value.map((entry) => present(entry));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, entry]) => [name, present(entry, name)]));
}

/** `key value, key value`, with inner objects in brackets. A true flag is just its name. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return value.map(inline).join("; ");
  if (typeof value !== "object" || value === null) return String(value);
  return Object.entries(value)
    .filter(([, entry]) => entry !== undefined && entry !== false && inline(entry) !== "")
    .map(([key, entry]) =>
      entry === true ? key : `${key} ${typeof entry === "object" ? `(${inline(entry)})` : entry}`,
    )
    .join(", ");
}

function printCommand(command: LoadCommand, index: number, output: Output): void {
  const { kind, code, name, offset, size, required, ...fields } = command;
  const heading = `${String(index).padStart(3)}  ${name.padEnd(24)} `;
  if (command.kind !== "segment") {
    const values = Object.values(present(fields) as Fields);
    const isPlain = values.length === 1 && typeof values[0] !== "number";
    output.line(heading + inline(isPlain ? values[0] : present(fields)));
    return;
  }
  const { segment } = command;
  const protection = `${formatProtection(segment.initialProtection)}/${formatProtection(segment.maxProtection)}`;
  const flags = segment.flags ? `, flags ${hex(segment.flags)}` : "";
  output.line(
    `${heading}${segment.name} at ${hex(segment.address)}, size ${segment.size}, ${protection}, file offset ${segment.fileOffset}, file size ${segment.fileSize}${flags}`,
  );
  for (const section of segment.sections) output.line(sectionLine(section));
}

function sectionLine({ name, address, size, type }: Section): string {
  return `       ${name.padEnd(22)} ${hex(address)}  ${String(size).padStart(9)}  ${type}`;
}

export const loadCommandsView: View = {
  json: (image) => ({ loadCommands: present(image.loadCommands) }),
  text(image, output) {
    for (const [index, command] of image.loadCommands.entries()) printCommand(command, index, output);
  },
};
