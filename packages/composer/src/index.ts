export type { Report } from "@premain/phase";
export { parseMount, type UserMount } from "@premain/vfs";
export type { ClosureSummary } from "./closure/summary.ts";
export type { CheckOptions, ClosureOptions, LaunchOptions, PipelineName } from "./options.ts";
export { type Config, compose, defineConfig, Pipeline } from "./pipeline.ts";
export type { Wiring } from "./wiring.ts";

/** Deletes every stored closure, and says how many there were. */
export async function clearClosures(cacheDir?: string): Promise<number> {
  return (await import("./closure/commands.ts")).clearClosures(cacheDir);
}
