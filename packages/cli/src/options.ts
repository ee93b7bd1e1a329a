import { parseVersion, type Version } from "@premain/phase";
import type { AppEvent } from "@premain/phase/guest";
import { type Command, InvalidArgumentError, Option } from "commander";

/** The options of {@link withDeviceOptions}, as commander parses them. */
export interface DeviceFlags {
  readonly json?: boolean;
  readonly arch?: string;
  readonly os?: Version;
  readonly sdk?: string;
  readonly root?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly mount?: readonly string[];
  readonly config?: string;
}

export interface CacheFlags {
  readonly cacheDir?: string;
}

export interface LaunchFlags extends DeviceFlags, CacheFlags {
  readonly pipeline?: "dyld2" | "dyld3";
  readonly seed?: number;
  readonly events?: readonly AppEvent[];
  readonly maxInstructions?: number;
}

const EVENTS: readonly AppEvent[] = ["background", "foreground", "memory-warning", "terminate"];

function osVersion(text: string): Version {
  const parsed = parseVersion(text);
  if (parsed === undefined) throw new InvalidArgumentError("Give a version such as 17 or 17.4.");
  return parsed;
}

function wholeNumber(text: string): number {
  const value = /^\d/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  if (!Number.isSafeInteger(value)) throw new InvalidArgumentError("Give a whole number.");
  return value;
}

function addVariable(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const equals = text.indexOf("=");
  if (equals < 1)
    throw new InvalidArgumentError("Give NAME=VALUE. The guest gets nothing from your own environment.");
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

function eventList(text: string): AppEvent[] {
  return text.split(",").map((name) => {
    const event = EVENTS.find((known) => known === name.trim());
    if (!event) throw new InvalidArgumentError(`Choose from ${EVENTS.join(", ")}, separated by commas.`);
    return event;
  });
}

export function withDeviceOptions(command: Command): Command {
  return command
    .option("--json", "print one JSON document and nothing else")
    .option("--arch <name>", "the slice to use")
    .option("--os <version>", "judge for this OS version", osVersion)
    .option("--sdk <dir>", "a folder of .tbd stubs that say what the system exports")
    .option("--root <dir>", "a folder that stands for the device's /")
    .option("--env <name=value>", "set a guest environment variable (repeatable)", addVariable)
    .option(
      "--mount <host[:guest][:rw]>",
      "show a host folder to the guest (repeatable)",
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .option("--config <file>", "a module that swaps, wraps or adds phases and system libraries");
}

export function withCacheOption(command: Command): Command {
  return command.option(
    "--cache-dir <dir>",
    "where closures live (default: PREMAIN_CACHE_DIR, or your cache folder)",
  );
}

export function withLaunchOptions(command: Command): Command {
  return withCacheOption(withDeviceOptions(command))
    .addOption(
      new Option("--pipeline <name>", "plan each launch, or reuse a closure")
        .choices(["dyld2", "dyld3"])
        .default("dyld3"),
    )
    .option("--seed <n>", "seed ASLR and the guest's randomness", wholeNumber)
    .option("--events <list>", `after the first frame: ${EVENTS.join(", ")}`, eventList)
    .option("--max-instructions <n>", "stop the guest after this many instructions", wholeNumber);
}

export const TARGET = "a Mach-O file, .app, .appex, .ipa, .xcarchive, .framework or .xcframework";

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  premain ${line}`).join("\n")}`;
}
