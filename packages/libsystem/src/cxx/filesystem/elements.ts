// The generic path grammar of the standard's [fs.path.generic], where there are no root names.

export interface Element {
  /** `/` for the root directory, and empty for a trailing separator. */
  readonly name: string;
  /** Where it lies in the path. A run of separators counts whole. */
  readonly start: number;
  readonly end: number;
}

export function elementsOf(path: string): Element[] {
  return [...path.matchAll(/^\/+|[^/]+|(?<=[^/])\/+$/g)].map(({ 0: text, index }) => ({
    name: text.startsWith("/") ? (index === 0 ? "/" : "") : text,
    start: index,
    end: index + text.length,
  }));
}

export function namesOf(path: string): string[] {
  return elementsOf(path).map(({ name }) => name);
}

function joinNames(names: readonly string[]): string {
  return names[0] === "/" ? `/${names.slice(1).join("/")}` : names.join("/");
}

export function comparePaths(first: string, second: string): number {
  // A path with a root directory comes after any without.
  const key = (path: string): string =>
    (path.startsWith("/") ? "1" : "0") +
    namesOf(path)
      .map((name) => `${name}\0`)
      .join("");
  return Number(key(first) > key(second)) - Number(key(first) < key(second));
}

export function normalPath(path: string): string {
  const kept: string[] = [];
  let isDirectory = false;
  for (const name of namesOf(path)) {
    const goesUp = name === ".." && kept.length > 0 && kept.at(-1) !== "..";
    isDirectory = goesUp || name === "." || name === "";
    if (!isDirectory) kept.push(name);
    else if (goesUp && kept.at(-1) !== "/") kept.pop();
  }
  if (kept.length === 0) return path && ".";
  return joinNames(isDirectory && kept.at(-1) !== ".." ? [...kept, ""] : kept).replace(/^\/\/$/, "/");
}

/** Empty when there is no way from `base` to the path. */
export function relativePath(path: string, base: string): string {
  if (path.startsWith("/") !== base.startsWith("/")) return "";
  const [names, baseNames] = [namesOf(path), namesOf(base)];
  let shared = 0;
  while (shared < names.length && names[shared] === baseNames[shared]) shared++;
  const depth = baseNames
    .slice(shared)
    .reduce((sum, name) => sum + (name === ".." ? -1 : Number(name !== "." && name !== "")), 0);
  if (depth < 0) return "";
  return joinNames([...Array<string>(depth).fill(".."), ...names.slice(shared)]) || ".";
}
