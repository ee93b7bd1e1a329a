import { definePhase, type ImagesPlan, type Phase } from "@premain/phase";
import manifest from "../package.json" with { type: "json" };
import { mapImages } from "./apply.ts";
import { planImages } from "./plan.ts";

export { availability } from "./known-libraries.ts";

/** Finds every library that the program links, as dyld searches for them, and maps each at a random slide. */
export function imageLoader(): Phase<ImagesPlan, "macho-parser", "image-loader"> {
  return definePhase({
    name: "image-loader",
    needs: ["macho-parser"],
    cacheKey: `${manifest.name}@${manifest.version}`,
    plan: planImages,
    apply: mapImages,
  });
}
