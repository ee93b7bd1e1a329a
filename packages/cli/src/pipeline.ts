import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compose, type LaunchOptions, Pipeline, parseMount } from "@premain/composer";
import { InputError, isInputError } from "@premain/phase";
import type { DeviceFlags, LaunchFlags } from "./options.ts";

/** In the bundle, the launcher supplies this. */
declare const importModule: ((url: string) => Promise<{ default: unknown }>) | undefined;

function importFile(path: string): Promise<{ default: unknown }> {
  const { href } = pathToFileURL(resolve(path));
  return typeof importModule === "function" ? importModule(href) : import(href);
}

/** The default pipeline, as `--config` changes it. */
export async function pipelineFor({ config }: DeviceFlags): Promise<Pipeline> {
  if (config === undefined) return compose();
  if (!existsSync(config) || !statSync(config).isFile())
    throw new InputError(`--config ${config}: no such file`);
  try {
    const { default: configure } = await importFile(config);
    const wiring = typeof configure === "function" ? await configure(compose()) : undefined;
    if (!Array.isArray(wiring?.phases) || !Array.isArray(wiring.libraries)) {
      throw new InputError("its default export must be a function that takes a pipeline and returns one");
    }
    return new Pipeline(wiring);
  } catch (error) {
    const message = isInputError(error) ? error.message : String(error).split("\n")[0];
    throw new InputError(`--config ${config}: ${message}`);
  }
}

export function optionsFor(flags: LaunchFlags): LaunchOptions {
  const { arch, os, sdk, root, env, cacheDir, pipeline, seed, events, maxInstructions } = flags;
  return {
    arch,
    os,
    sdk,
    root,
    env,
    cacheDir,
    pipeline,
    seed,
    events,
    maxInstructions,
    mounts: flags.mount?.map((text) => parseMount(text)),
  };
}
