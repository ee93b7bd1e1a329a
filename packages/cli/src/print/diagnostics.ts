import type { Diagnostic } from "@premain/phase";
import { type Paint, printable, type Style } from "../terminal.ts";

const SEVERITY_STYLE: Record<Diagnostic["severity"], Style> = {
  error: "red",
  warning: "yellow",
  note: "cyan",
};

/** Apple's messages continue on indented lines. Any other line break comes from a file, and is escaped. */
export function messageLines(message: string): string[] {
  return message.split(/\n(?= {2}(?:Referenced from|Expected in|Reason): )/).map(printable);
}

/** What a finding adds to its message: the cause, the way there, and the fix. */
export function explanationLines({ cause, chain = [], fix, failsOn }: Diagnostic, paint: Paint): string[] {
  const labelled = (label: string, text: string | undefined): string[] =>
    text ? [`  ${paint("bold", `${label}:`)} ${printable(text)}`] : [];
  return [
    ...labelled("Fails on", failsOn),
    ...labelled("Loaded by", chain.length > 1 ? chain.join(" > ") : undefined),
    ...labelled("Cause", cause),
    ...labelled("Fix", fix),
  ];
}

export function diagnosticLines(diagnostic: Diagnostic, paint: Paint): string[] {
  const { severity, code } = diagnostic;
  const [first, ...rest] = messageLines(namingImage(diagnostic));
  return [
    `${paint(SEVERITY_STYLE[severity], `${severity} [${printable(code)}]`)} ${first}`,
    ...rest,
    ...explanationLines(diagnostic, paint),
  ];
}

/** A finding without its severity and code, for formats that carry those apart. */
export function plainText(diagnostic: Diagnostic): string {
  return [...messageLines(namingImage(diagnostic)), ...explanationLines(diagnostic, (_, text) => text)].join(
    "\n",
  );
}

/** Some of Apple's messages do not say which image they are about. */
function namingImage({ image, message }: Diagnostic): string {
  return image === undefined || message.includes(image) ? message : `${image}: ${message}`;
}
