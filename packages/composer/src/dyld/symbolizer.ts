import { fileOf } from "@premain/fixup";
import { functionStarts, hex, type MachO, MalformedImage } from "@premain/macho-parser";
import { lastAtMost } from "@premain/phase";
import type { Address, Guest, LoadedImage, SymbolInfo } from "@premain/phase/guest";

/** Names addresses in the program's own images, stripped ones too. */
export class Symbolizer {
  readonly namers: ((address: Address) => string | undefined)[] = [];
  readonly #guest: Guest;
  readonly #starts = new WeakMap<MachO, readonly number[]>();

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  symbolAt(image: LoadedImage, address: Address): SymbolInfo {
    const file = fileOf(this.#guest, image);
    if (!file) return { image };
    try {
      const nearest = file.symbols.nearest(address - image.slide);
      const symbolStart = nearest && address - nearest.distance;
      const start = this.#functionStart(file, image, address) ?? symbolStart;
      // In a stripped image the nearest symbol belongs to some earlier function.
      if (nearest && symbolStart === start)
        return { image, name: nearest.symbol.name.replace(/^_/, ""), address: start };
      const name = start === undefined ? undefined : this.namers.map((namer) => namer(start)).find(Boolean);
      return { image, name, address: start };
    } catch (error) {
      // A launch never needs the symbol table, so damage there costs only the name.
      if (error instanceof MalformedImage) return { image };
      throw error;
    }
  }

  #functionStart(file: MachO, image: LoadedImage, address: Address): Address | undefined {
    if (file.sectionAt(address - image.slide)?.name !== "__text") return undefined;
    const starts = this.#starts.get(file) ?? functionStarts(file);
    this.#starts.set(file, starts);
    const index = lastAtMost(starts, address - image.address);
    return index < 0 ? undefined : image.address + starts[index];
  }
}

export function describeSymbol(address: Address, symbol: SymbolInfo | undefined): string {
  if (!symbol) return hex(address);
  const { image, name, address: start = address } = symbol;
  if (name === undefined) return `${image.name}+${hex(address - image.address)}`;
  return `${name}${address === start ? "" : ` + ${address - start}`} (in ${image.name})`;
}
