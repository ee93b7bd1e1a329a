import { LIBSYSTEM } from "@premain/phase";
import type {
  Address,
  Guest,
  GuestTask,
  LibraryModel,
  SystemLibrary,
  SystemSymbol,
} from "@premain/phase/guest";

/** As on a device, every process has libobjc, whether it links it or not. */
const WITH_LIBSYSTEM = "libobjc";

/** The system's models in one process: loaded when an image needs them, with one namespace for their symbols. */
export class SharedCache {
  readonly models: LibraryModel[];
  readonly #guest: Guest;
  readonly #libraries: readonly SystemLibrary[];
  readonly #loaded = new Map<SystemLibrary, LibraryModel | undefined>();
  readonly #initialized = new Set<SystemLibrary>();
  readonly #addresses = new Map<string, Address>();
  readonly #traps = new Map<string, Address>();

  /** `loaderModel` holds the loader's own API, which is there before any library. */
  constructor(guest: Guest, libraries: readonly SystemLibrary[], loaderModel: LibraryModel) {
    this.#guest = guest;
    this.#libraries = libraries;
    this.models = [loaderModel];
  }

  /** Loads and attaches the models that stand for an install name. */
  *load(installName: string): GuestTask {
    for (const library of this.#standingFor(installName)) yield* this.#load(library);
  }

  *initialize(installName: string): GuestTask {
    for (const library of this.#standingFor(installName)) yield* this.#initialize(library);
  }

  /** A modelled symbol's address, by C name. */
  find(name: string, library?: string): Address | undefined {
    let address = this.#addresses.get(name);
    if (address !== undefined) return address;
    const symbol = this.#declared(name);
    if (symbol) {
      address =
        symbol.kind === "function" ? this.#guest.addFunction(name, symbol) : symbol.create(this.#guest, name);
    } else {
      for (const model of this.models.toReversed()) address ??= model.fallback?.(this.#guest, name, library);
    }
    if (address !== undefined) this.#addresses.set(name, address);
    return address;
  }

  /** Every import binds. One with no model gets an address that stops the launch by name when it is used. */
  bind(symbol: string, library: string, libraryName: string): Address {
    const name = symbol.replace(/^_/, "");
    const address =
      this.find(name, library) ??
      this.#traps.get(name) ??
      this.#guest.addUnmodelled(`${name} (${libraryName})`);
    if (!this.#addresses.has(name)) this.#traps.set(name, address);
    return address;
  }

  #declared(name: string): SystemSymbol | undefined {
    for (let index = this.models.length - 1; index >= 0; index--) {
      const table = this.models[index].exports?.findLast((each) => Object.hasOwn(each, name));
      if (table) return table[name];
    }
    return undefined;
  }

  #standingFor(installName: string): SystemLibrary[] {
    return this.#libraries.filter(
      ({ name, installNames }) =>
        installNames.includes(installName) || (installName === LIBSYSTEM && name === WITH_LIBSYSTEM),
    );
  }

  #dependenciesOf({ dependencies = [] }: SystemLibrary): SystemLibrary[] {
    return this.#libraries.filter(({ name }) => dependencies.includes(name));
  }

  *#load(library: SystemLibrary): GuestTask {
    if (this.#loaded.has(library)) return;
    this.#loaded.set(library, undefined);
    for (const dependency of this.#dependenciesOf(library)) yield* this.#load(dependency);
    const model = yield* this.#guest.await(Promise.resolve(library.load()));
    this.#loaded.set(library, model);
    this.models.push(model);
    model.attach?.(this.#guest);
  }

  *#initialize(library: SystemLibrary): GuestTask {
    if (this.#initialized.has(library)) return;
    this.#initialized.add(library);
    for (const dependency of this.#dependenciesOf(library)) yield* this.#initialize(dependency);
    const model = this.#loaded.get(library);
    if (model?.initialize) yield* model.initialize(this.#guest);
  }
}
