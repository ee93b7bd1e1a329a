import { type AppPlan, definePhase, type LifecyclePlan, type Phase } from "@premain/phase";
import { provide, type Service, service } from "@premain/phase/guest";
import { planApp } from "./plan/plan-app.ts";

/** What `UIApplicationMain` carries out. A phase that replaces {@link uikitLifecycle} provides it too. */
export const launchPlan: Service<AppPlan> = service("uikit-launch-plan");

/** Plans an app's launch from its `Info.plist`, and hands the plan to the model of UIKit. */
export function uikitLifecycle(): Phase<
  LifecyclePlan,
  "macho-parser" | "fixup" | "objc-runtime",
  "uikit-lifecycle"
> {
  return definePhase({
    name: "uikit-lifecycle",
    needs: ["macho-parser", "fixup", "objc-runtime"],
    cacheKey: "1",
    plan: (context): LifecyclePlan => (context.batch.kind === "launch" ? planApp(context) : {}),
    apply({ app }, { guest }) {
      if (app !== undefined) provide(guest, launchPlan, app);
    },
  });
}
