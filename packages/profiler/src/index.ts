export { costliestFirst, hotSpot } from "./cost.ts";
export { type Dsym, readDsym } from "./dsym.ts";
export type { OrderFile } from "./order-file.ts";
export { type Launcher, type LaunchHooks, type Profile, type ProfileOptions, profile } from "./profile.ts";
export type * from "./profile-report.ts";
export { summarize, WHAT_COUNTS_ARE } from "./summary.ts";
export { methodOf } from "./swizzles.ts";
export type { Metric, Totals } from "./totals.ts";
export * as words from "./words.ts";
