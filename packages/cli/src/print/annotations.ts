// GitHub Actions workflow commands.

import type { Checked } from "../commands/check.ts";
import { printable } from "../terminal.ts";
import { plainText } from "./diagnostics.ts";

const COMMAND = { error: "error", warning: "warning", note: "notice" } as const;

/** Escaped, a file's text cannot end the command or start another. */
function escaped(text: string, special: RegExp): string {
  return text.replace(
    special,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}

export function annotations(checked: readonly Checked[]): string[] {
  const property = (text: string): string => printable(escaped(text, /[%\r\n:,]/g));
  return checked.flatMap(({ target, report }) =>
    report.diagnostics.map(
      (finding) =>
        `::${COMMAND[finding.severity]} file=${property(target)},title=${property(finding.code)}::${escaped(plainText(finding), /[%\r\n]/g)}`,
    ),
  );
}
