import { MalformedImage } from "@premain/macho-parser";
import { type ApplyContext, definePhase, type ObjcPlan, type Phase } from "@premain/phase";
import { type Address, loader } from "@premain/phase/guest";
import manifest from "../package.json" with { type: "json" };
import { plannedTables } from "./handover.ts";
import { ProcessMetadata } from "./plan/metadata.ts";
import { methodNames } from "./plan/method-names.ts";
import { type Needs, planObjc } from "./plan/plan.ts";

/** Reads each image's Objective-C metadata into tables, which `libobjc` takes up in `map_images`. */
export function objcRuntimePhase(): Phase<ObjcPlan, Needs, "objc-runtime"> {
  return definePhase({
    name: "objc-runtime",
    needs: ["macho-parser", "image-loader", "fixup"],
    cacheKey: `${manifest.name}@${manifest.version}`,
    plan: planObjc,
    apply({ images, selectors }, context) {
      if (images.length === 0) return;
      for (const tables of images) plannedTables(context.guest).set(tables.image, { tables, selectors });
      loader(context.guest).addNamer(methodNamer(context, new Set(images.map(({ image }) => image))));
    },
  });
}

/** It reads the files and not the guest's memory, so that naming a function touches none of the guest's pages. */
function methodNamer(
  context: ApplyContext<Needs>,
  images: ReadonlySet<number>,
): (address: Address) => string | undefined {
  const namesByImage = new Map<number, Map<number, string>>();
  let process: ProcessMetadata | undefined;
  return (address) => {
    const image = loader(context.guest).imageAt(address);
    if (!image || !images.has(image.index)) return undefined;
    if (!namesByImage.has(image.index)) {
      process ??= new ProcessMetadata(context);
      namesByImage.set(image.index, new Map());
      try {
        namesByImage.set(image.index, methodNames(process, image.index));
      } catch (error) {
        // Damaged methods go unnamed. `check` is what reports them.
        if (!(error instanceof MalformedImage)) throw error;
      }
    }
    return namesByImage.get(image.index)?.get(address - image.address);
  };
}
