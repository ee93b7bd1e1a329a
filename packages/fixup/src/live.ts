// Symbol lookup in a running process, for lazy binding and dlsym.
import { MachO } from "@premain/macho-parser";
import { ABSOLUTE, type Definition } from "@premain/phase";
import { type Address, type Guest, guestState, type LoadedImage, loader } from "@premain/phase/guest";
import { Resolver, type Scope } from "./resolver.ts";

const openFiles = guestState(() => new WeakMap<LoadedImage, MachO>());

/** A loaded image's file, parsed once. */
export function fileOf(guest: Guest, image: LoadedImage): MachO | undefined {
  const files = openFiles(guest);
  const bytes = files.has(image) ? undefined : image.bytes;
  if (bytes) files.set(image, new MachO(bytes));
  return files.get(image);
}

/** The planner's own resolver, over the images that are loaded now. */
export function liveResolver(guest: Guest, { emptyHost }: Pick<Scope, "emptyHost"> = {}): Resolver {
  const images: LoadedImage[] = [];
  for (const image of loader(guest).images) images[image.index] = image;
  return new Resolver({
    images,
    open: (index) => images[index] && fileOf(guest, images[index]),
    isHidden: (index) => images[index].hidden,
    emptyHost,
  });
}

export function addressOf(guest: Guest, { image, offset, symbol }: Definition): Address {
  if (image === ABSOLUTE) return offset;
  const library = loader(guest).image(image);
  return offset + (symbol === undefined ? library.address : loader(guest).bindSystem(library, symbol));
}
