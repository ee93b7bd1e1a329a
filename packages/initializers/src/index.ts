import { definePhase, type InitializersPlan, type Phase } from "@premain/phase";
import manifest from "../package.json" with { type: "json" };
import { applyInitializers } from "./apply.ts";
import { planInitializers } from "./plan.ts";

/** Runs libSystem's initializer, then each image's `+load` methods and constructors, bottom-up. */
export function initializers(): Phase<InitializersPlan, "image-loader" | "fixup", "initializers"> {
  return definePhase({
    name: "initializers",
    needs: ["image-loader", "fixup"],
    cacheKey: `${manifest.name}@${manifest.version}`,
    plan: planInitializers,
    apply: applyInitializers,
  });
}
