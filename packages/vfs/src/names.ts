export function isAscii(name: string): boolean {
  return !/[\u0080-\uffff]/.test(name);
}

/** Equal for two names that APFS takes for the same. It always ignores the Unicode form. */
export function nameKey(name: string, caseSensitive: boolean): string {
  const normal = isAscii(name) ? name : name.normalize();
  return caseSensitive ? normal : normal.toLowerCase();
}

/** What Finder and `tar` leave beside the real files. An installed app has none of it. */
export function isClutter(name: string): boolean {
  return name.startsWith("._") || name === ".DS_Store" || name === "__MACOSX";
}

/** Finds names whatever their letter case and Unicode form. */
export class NameIndex {
  readonly #groups = new Map<string, readonly string[]>();

  constructor(names: Iterable<string>) {
    for (const name of names) this.add(name);
  }

  similarTo(name: string): readonly string[] {
    return this.#groups.get(nameKey(name, false)) ?? [];
  }

  add(name: string): void {
    const group = this.similarTo(name);
    if (!group.includes(name)) this.#groups.set(nameKey(name, false), [...group, name].sort());
  }

  delete(name: string): void {
    const group = this.similarTo(name).filter((other) => other !== name);
    if (group.length > 0) this.#groups.set(nameKey(name, false), group);
    else this.#groups.delete(nameKey(name, false));
  }
}

/** A directory's entries in memory. Most are never searched loosely, so the index is made when one is. */
export class Entries<T> {
  readonly #values = new Map<string, T>();
  #index?: NameIndex;

  get size(): number {
    return this.#values.size;
  }

  get(name: string): T | undefined {
    return this.#values.get(name);
  }

  names(): Iterable<string> {
    return this.#values.keys();
  }

  similarNames(name: string): readonly string[] {
    this.#index ??= new NameIndex(this.names());
    return this.#index.similarTo(name);
  }

  set(name: string, value: T): void {
    this.#values.set(name, value);
    this.#index?.add(name);
  }

  delete(name: string): void {
    this.#values.delete(name);
    this.#index?.delete(name);
  }
}
