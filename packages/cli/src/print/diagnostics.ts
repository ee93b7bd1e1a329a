import type { Diagnostic } from "@premain/phase";
import { type Paint, printable, type Style } from "../terminal.ts";

const SEVERITY_STYLE: Record<Diagnostic["severity"], Style> = {
  error: "red",
  warning: "yellow",
  note: "cyan",
};

/** Apple's messages continue on indented lines. Any other line break comes from a file, and is escaped. */
export function messageLines(message: string): string[] {
  return message.split(/\n(?= {2}\S)/).map(printable);
}

/** What a finding adds to its message: the cause, the way there, and the fix. */
export function explanationLines({ cause, chain = [], fix }: Diagnostic, paint: Paint): string[] {
  const labelled = (label: string, text: string | undefined): string[] =>
    text ? [`  ${paint("bold", `${label}:`)} ${printable(text)}`] : [];
  return [
    ...labelled("Loaded by", chain.length > 1 ? chain.join(" > ") : undefined),
    ...labelled("Cause", cause),
    ...labelled("Fix", fix),
  ];
}

export function diagnosticLines(diagnostic: Diagnostic, paint: Paint): string[] {
  const { severity, code, message } = diagnostic;
  const [first, ...rest] = messageLines(message);
  return [
    `${paint(SEVERITY_STYLE[severity], `${severity} [${printable(code)}]`)} ${first}`,
    ...rest,
    ...explanationLines(diagnostic, paint),
  ];
}
