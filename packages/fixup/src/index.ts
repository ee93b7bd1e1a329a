import { definePhase, type FixupPlan, type Phase } from "@premain/phase";
import manifest from "../package.json" with { type: "json" };
import { applyFixups } from "./apply.ts";
import { planFixups } from "./plan.ts";

export { interposed } from "./interposing.ts";
export { addressOf, fileOf, liveResolver } from "./live.ts";
export { type Bind, redirectBinds } from "./redirect.ts";
export { type Found, type Name, nameOf, type Resolver } from "./resolver.ts";

/** Rebases and binds every image, with lazy binding, coalescing, interposing and thread-local variables. */
export function fixup(): Phase<FixupPlan, "image-loader", "fixup"> {
  return definePhase({
    name: "fixup",
    needs: ["image-loader"],
    cacheKey: `${manifest.name}@${manifest.version}`,
    plan: planFixups,
    apply: applyFixups,
  });
}
