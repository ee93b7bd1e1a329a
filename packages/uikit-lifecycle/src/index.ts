export { uikit } from "./library.ts";
export { launchPlan, uikitLifecycle } from "./phase.ts";
