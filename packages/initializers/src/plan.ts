import { hex, type MachO, MalformedImage, type SectionType } from "@premain/macho-parser";
import { openImage } from "@premain/macho-parser/phase";
import {
  fixupsByImage,
  type ImageFixups,
  type ImageInitializers,
  type InitializersPlan,
  malformedFinding,
  type PlanContext,
  type PlannedCall,
  pointerAt,
} from "@premain/phase";
import { initializationOrder } from "./order.ts";

export function planInitializers(context: PlanContext<"image-loader" | "fixup">): InitializersPlan {
  const { images } = context.plans["image-loader"];
  const fixups = fixupsByImage(context);
  // A dlopen from an initializer can reach an image that is planned but has not had its turn.
  const known = new Map(
    context.earlier.flatMap(({ initializers }) => initializers.order).map((entry) => [entry.image, entry]),
  );

  const read = (image: number): ImageInitializers => {
    const file = openImage(context.files, images[image]);
    const own = fixups.get(image);
    try {
      if (file && own) return { image, ...readCalls(file, own, images[image].name) };
    } catch (error) {
      if (!(error instanceof MalformedImage)) throw error;
      context.report(malformedFinding(images[image], error.message));
    }
    return { image, constructors: [], terminators: [] };
  };
  return {
    order: initializationOrder(context.plans["image-loader"], fixups).map(
      (image) => known.get(image) ?? read(image),
    ),
  };
}

function readCalls(file: MachO, fixups: ImageFixups, imageName: string): Omit<ImageInitializers, "image"> {
  const { preferredAddress, pointerSize, encryption } = file;
  const offsetsIn = (wanted: SectionType): number[] =>
    file.sections
      .filter(({ type }) => type === wanted)
      .flatMap((section) => {
        const contents = file.contents(section);
        if (wanted === "init-func-offsets") {
          // These lie in __TEXT, which the App Store encrypts.
          const hidden =
            encryption &&
            section.fileOffset < encryption.offset + encryption.size &&
            section.fileOffset >= encryption.offset;
          return hidden
            ? []
            : Array.from({ length: contents.length >>> 2 }, (_, index) => contents.u32(index * 4));
        }
        return Array.from({ length: Math.floor(contents.length / pointerSize) }, (_, index) => {
          const at = index * pointerSize;
          const pointer = pointerAt(fixups, section.address - preferredAddress + at);
          if (pointer?.image === fixups.image) return pointer.offset;
          // An executable that cannot slide has no rebases.
          return (pointerSize === 8 ? contents.i64(at) : contents.u32(at)) - preferredAddress;
        });
      });

  const toCall = (offset: number): PlannedCall => {
    // The low bit marks a Thumb function.
    const address = preferredAddress + offset - (file.arch.startsWith("armv") ? offset & 1 : 0);
    const nearest = file.symbols.nearest(address);
    const name =
      nearest?.distance === 0 ? nearest.symbol.name.replace(/^_/, "") : `${imageName}+${hex(offset)}`;
    return { offset, name };
  };
  return {
    constructors: [
      ...file.initRoutines,
      ...offsetsIn("mod-init-func-pointers"),
      ...offsetsIn("init-func-offsets"),
    ].map(toCall),
    terminators: offsetsIn("mod-term-func-pointers").map(toCall),
  };
}
