import { Namespace, type Place } from "./namespace.ts";

/**
 * A namespace that asks the host about each name once. Planners share one view of the files this way, and
 * resolve many paths through the same folders. Mount everything before the first look.
 */
export class FrozenNamespace extends Namespace {
  readonly #rules: { readonly caseSensitive: boolean };
  readonly #found = new Map<Place, Map<string, Place | undefined>>();
  #top: Place | undefined;

  constructor(rules: { readonly caseSensitive: boolean }) {
    super(rules);
    this.#rules = rules;
  }

  protected override top(): Place {
    this.#top ??= super.top();
    return this.#top;
  }

  override lookUp(parent: Place, wanted: string): Place | undefined {
    const entries = this.#found.get(parent) ?? new Map<string, Place | undefined>();
    this.#found.set(parent, entries);
    // The rule changes once the program's platform is known. No name holds a slash.
    const key = this.#rules.caseSensitive ? wanted : `/${wanted}`;
    if (!entries.has(key)) entries.set(key, super.lookUp(parent, wanted));
    return entries.get(key);
  }
}
