import type { AppPlan } from "@premain/phase";
import { type Service, service } from "@premain/phase/guest";

/** What `UIApplicationMain` carries out. A phase that replaces `uikitLifecycle` provides it too. */
export const launchPlan: Service<AppPlan> = service("uikit-launch-plan");
