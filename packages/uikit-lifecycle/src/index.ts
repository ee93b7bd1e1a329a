export { launchPlan } from "./launch-plan.ts";
export { coreLocation, uikit } from "./library.ts";
export { uikitLifecycle } from "./phase.ts";
