import { unmodelled } from "@premain/phase/guest";

/** In the order of their numbers, from `REG_NOMATCH` (1), with what `regerror` says. */
export const REGEX_ERRORS = {
  NOMATCH: "regexec() failed to match",
  BADPAT: "invalid regular expression",
  ECOLLATE: "invalid collating element",
  ECTYPE: "invalid character class",
  EESCAPE: "trailing backslash (\\)",
  ESUBREG: "invalid backreference number",
  EBRACK: "brackets ([ ]) not balanced",
  EPAREN: "parentheses not balanced",
  EBRACE: "braces not balanced",
  BADBR: "invalid repetition count(s)",
  ERANGE: "invalid character range",
  ESPACE: "out of memory",
  BADRPT: "repetition-operator operand invalid",
  EMPTY: "empty (sub)expression",
  ASSERT: '"can\'t happen" -- you found a bug',
  INVARG: "invalid argument to regex routine",
  ILLSEQ: "illegal byte sequence",
} as const;

export class PatternError extends Error {
  readonly code: keyof typeof REGEX_ERRORS;

  constructor(code: keyof typeof REGEX_ERRORS) {
    super(REGEX_ERRORS[code]);
    this.code = code;
  }
}

export interface Syntax {
  readonly extended: boolean;
  readonly literal: boolean;
  /** Darwin's `REG_ENHANCED`, which adds escapes such as `\d`. */
  readonly enhanced: boolean;
  /** `REG_NEWLINE`. */
  readonly byLine: boolean;
}

/** What `^` and `$` become. */
export interface Anchors {
  readonly start: string;
  readonly end: string;
}

const RE_DUP_MAX = 255;
const CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit".split(" ");
/** The rest of a class in a UTF-8 locale. In the C locale no character is above 255, and none of these applies. */
const WIDE_CLASSES: Partial<Record<string, string>> = {
  alnum: String.raw`\p{L}`,
  alpha: String.raw`\p{L}`,
  lower: String.raw`\p{Ll}`,
  upper: String.raw`\p{Lu}`,
  graph: String.raw`\x{a1}-\x{10ffff}`,
  print: String.raw`\x{a0}-\x{10ffff}`,
};

const quote = (character: string): string => `\\x{${character.codePointAt(0)?.toString(16)}}`;

const BRACKET_ITEM = String.raw`\[:.{0,32}?:\]|\[\..{1,32}?\.\]|\[=.{1,32}?=\]`;
const BRACKET = String.raw`\[\^?\]?(?:${BRACKET_ITEM}|[^\]])*\]?`;

function bracketCharacter(item: string): string {
  const characters = [...item.replace(/^\[[.=](.+)[.=]\]$/su, "$1")];
  if (characters.length > 1) throw new PatternError(item[1] === ":" ? "ERANGE" : "ECOLLATE");
  return characters[0];
}

function translateBracket(bracket: string, { byLine }: Syntax, isWide: boolean): string {
  const [, negated, list] = /^\[(\^?)(.*)\]$/su.exec(bracket) ?? [];
  if (!list) throw new PatternError("EBRACK");
  let members = negated && byLine ? quote("\n") : "";
  for (const [, low, high] of list.matchAll(
    new RegExp(`(${BRACKET_ITEM}|.)(?:-(${BRACKET_ITEM}|.))?`, "gsu"),
  )) {
    if (low.startsWith("[:") && high === undefined) {
      const name = low.slice(2, -2);
      if (!CLASSES.includes(name)) throw new PatternError("ECTYPE");
      members += low + ((isWide && WIDE_CLASSES[name]) || "");
      continue;
    }
    const [first, last] = [low, high ?? low].map(bracketCharacter);
    if ((first.codePointAt(0) ?? 0) > (last.codePointAt(0) ?? 0)) throw new PatternError("ERANGE");
    members += `${quote(first)}-${quote(last)}`;
  }
  return `[${negated}${members}]`;
}

function translateBound(bound: string): string {
  if (!bound.endsWith("}")) throw new PatternError("EBRACE");
  const [, least, comma, most] = /^\\?\{(\d+)(,?)(\d*)\\?\}$/.exec(bound) ?? [];
  const upper = Number(most || least);
  if (!(Number(least) <= upper && upper <= RE_DUP_MAX)) throw new PatternError("BADBR");
  return `{${Number(least)}${comma}${most && upper}}`;
}

/** Rewrites a POSIX expression in RE2's syntax. `isWide` is for a UTF-8 locale. */
export function translate(pattern: string, syntax: Syntax, anchors: Anchors, isWide: boolean): string {
  if (syntax.literal) return Array.from(pattern, quote).join("");
  const { extended, enhanced } = syntax;
  const bound = extended ? String.raw`\{\d[^}]*\}?` : String.raw`\\\{[^}]*\}?`;
  const tokens = pattern.match(new RegExp(String.raw`${bound}|${BRACKET}|\\.?|.`, "gsu")) ?? [];
  // A basic expression writes its operators with a backslash, and has only some of them.
  const escaped = enhanced ? /^\\[(){|+?]/ : /^\\[(){]/;
  const operatorOf = (token = ""): string | undefined =>
    extended
      ? /^(?:[()|+?*]|\{(?=\d))/.exec(token)?.[0]
      : token === "*"
        ? token
        : escaped.exec(token)?.[0][1];

  /** The atoms of each group that is open, the outermost first. */
  const open: string[][] = [[]];
  let canRepeat = false;
  for (const [index, token] of tokens.entries()) {
    const atoms = open[open.length - 1];
    const operator = operatorOf(token);
    const startsBranch = atoms.length === 0 || atoms.at(-1) === "|";
    const endsBranch = index === tokens.length - 1 || /[|)]/.test(operatorOf(tokens[index + 1]) ?? "");
    const add = (atom: string, repeats = true): void => {
      open[open.length - 1].push(atom);
      canRepeat = repeats;
    };
    if (operator === "(") {
      open.push([]);
      canRepeat = false;
    } else if (operator === ")" && open.length > 1) add(`(${open.pop()?.join("")})`);
    else if (operator === ")" && !extended) throw new PatternError("EPAREN");
    else if (operator === "|") add("|", false);
    else if (operator !== undefined && operator !== ")" && (canRepeat || extended || operator !== "*")) {
      if (!canRepeat) throw new PatternError("BADRPT");
      if (enhanced && operator === "?" && /[*+?}]$/.test(tokens[index - 1]))
        unmodelled("regcomp of a minimal repetition");
      add(`(?:${atoms.pop()})${operator === "{" ? translateBound(token) : operator}`);
    } else if (token === "^" && (extended || startsBranch)) add(anchors.start, false);
    else if (token === "$" && (extended || endsBranch)) add(anchors.end, false);
    else if (token === ".") add(".");
    else if (/^\[\[:[<>]:\]\]$/.test(token) || (enhanced && /^\\[<>xQ]/.test(token)))
      unmodelled(`regcomp of ${token}`);
    else if (token[0] === "[") add(translateBracket(token, syntax, isWide));
    else if (token === "\\") throw new PatternError("EESCAPE");
    else if (/^\\[1-9]/.test(token) && (enhanced || !extended)) unmodelled("regcomp of a back reference");
    else if (enhanced && /^\\[abBdDfnrsStwW]/.test(token)) add(token);
    else add(quote(token.replace(/^\\/, "")));
  }
  if (open.length > 1) throw new PatternError("EPAREN");
  return open[0].join("");
}
