import { WHAT_COUNTS_ARE } from "../summary.ts";
import { grouped } from "../words.ts";
import type { DiffReport } from "./diff.ts";
import { outlineDiff, type Table } from "./diff-outline.ts";

/** These keep it within the 65,536 characters of a GitHub comment. */
const MOST_ROWS = 20;
const LONGEST_ROW = 400;
const LONGEST_SENTENCE = 600;

/** Only letters, digits and quiet punctuation. GitHub links `#1`, `@name`, `a:b` and `www.a` even when they are escaped. */
const PLAIN = /^(?!.*www\.)(?:[\p{L}\p{N} ,;%()≥+'/-]|[.:](?= |$))*$/iu;

/** Text from a target, as Markdown that shows it and does nothing else. Any doubtful word goes in a code span. */
function literal(text: string, longest: number): string {
  const line = text.replace(/[\p{C}\p{Zl}\p{Zp}\s]+/gu, " ").trim();
  const shown = line.length > longest ? `${line.slice(0, longest).replace(/\p{Cs}$/u, "")}…` : line;
  const words = shown.match(/[-+]\[[^\]]*\]|[^ ]+| /g) ?? [];
  // Neighbouring spans would run their backticks together.
  const pieces = words.reduce<{ text: string; isCode: boolean }[]>((all, word) => {
    const [last, isCode] = [all.at(-1), !PLAIN.test(word)];
    if (last?.isCode === isCode) last.text += word;
    else all.push({ text: word, isCode });
    return all;
  }, []);
  // A code span cannot escape its own backtick, nor a table's bar.
  const harmless = (code: string): string => code.replaceAll("`", "ˋ").replaceAll("|", "¦");
  return pieces.map((piece) => (piece.isCode ? `\`${harmless(piece.text)}\`` : piece.text)).join("");
}

function tableLines({ title, columns, rows }: Table): string[] {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const longest =
    LONGEST_ROW /
    columns.filter(({ numeric, heading }) => !numeric && heading !== "Change" && heading !== "Kind").length;
  return [
    `#### ${title}`,
    "",
    line(columns.map(({ heading }) => heading)),
    line(columns.map(({ numeric }) => (numeric ? "---:" : "---"))),
    ...rows.slice(0, MOST_ROWS).map((row) => line(row.map((cell) => literal(cell, Math.floor(longest))))),
    ...(rows.length > MOST_ROWS ? ["", `And ${grouped(rows.length - MOST_ROWS)} more.`] : []),
    "",
  ];
}

/** A diff for a pull request, in GitHub's Markdown. */
export function diffMarkdown(diff: DiffReport): string {
  const { sentences, tables } = outlineDiff(diff);
  const { budget, before, after } = diff;
  const checks =
    budget?.checks.map(
      ({ passes, message }) => `- ${passes ? "Met" : "**Over**"}: ${literal(message, LONGEST_SENTENCE)}`,
    ) ?? [];
  return [
    `### Launch cost: ${literal(before.target, 80)} to ${literal(after.target, 80)}`,
    "",
    // Starting with premain's own word keeps a name from starting a list or a heading.
    `Result: ${sentences.map((sentence) => literal(sentence, LONGEST_SENTENCE)).join(" ")}`,
    "",
    ...(budget ? [`**${budget.message}**`, "", ...checks, ""] : []),
    ...tables.flatMap(tableLines),
    `<sub>${WHAT_COUNTS_ARE}</sub>`,
    "",
  ].join("\n");
}
