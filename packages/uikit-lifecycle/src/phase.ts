import { definePhase, type LifecyclePlan, type Phase } from "@premain/phase";
import { provide } from "@premain/phase/guest";
import manifest from "../package.json" with { type: "json" };
import { launchPlan } from "./launch-plan.ts";
import { planApp } from "./plan/plan-app.ts";

/** Plans an app's launch from its `Info.plist`, and hands the plan to the model of UIKit. */
export function uikitLifecycle(): Phase<
  LifecyclePlan,
  "macho-parser" | "fixup" | "objc-runtime",
  "uikit-lifecycle"
> {
  return definePhase({
    name: "uikit-lifecycle",
    needs: ["macho-parser", "fixup", "objc-runtime"],
    cacheKey: `${manifest.name}@${manifest.version}`,
    plan: (context): LifecyclePlan => (context.batch.kind === "launch" ? planApp(context) : {}),
    apply({ app }, { guest }) {
      if (app !== undefined) provide(guest, launchPlan, app);
    },
  });
}
