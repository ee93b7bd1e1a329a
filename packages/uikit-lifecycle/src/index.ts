export { launchPlan } from "./launch-plan.ts";
export { uikit } from "./library.ts";
export { uikitLifecycle } from "./phase.ts";
