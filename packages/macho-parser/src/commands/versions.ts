import type { ByteView } from "../binary/byte-view.ts";
import { CpuType } from "../container/architecture.ts";

/** Indexed by the `PLATFORM_*` numbers of <mach-o/loader.h>. */
export const PLATFORMS = [
  "unknown",
  "macOS",
  "iOS",
  "tvOS",
  "watchOS",
  "bridgeOS",
  "macCatalyst",
  "iOS-simulator",
  "tvOS-simulator",
  "watchOS-simulator",
  "driverKit",
  "visionOS",
  "visionOS-simulator",
] as const;

const TOOLS: Readonly<Record<number, string>> = { 1: "clang", 2: "swift", 3: "ld", 4: "lld" };

export type Platform = (typeof PLATFORMS)[number];

/** `LC_BUILD_VERSION` or an `LC_VERSION_MIN_*`. Versions are packed as `xxxx.yy.zz`, so they compare as numbers. */
export interface BuildVersion {
  readonly platform: Platform;
  readonly minimumOs: number;
  /** 0 when the linker recorded none. */
  readonly sdk: number;
  readonly tools: readonly { readonly tool: string; readonly version: number }[];
}

/** A packed version as text: `15.0`, or `10.14.4`. */
export function formatVersion(version: number): string {
  const patch = version & 0xff;
  return `${version >>> 16}.${(version >>> 8) & 0xff}${patch ? `.${patch}` : ""}`;
}

export function readBuildVersion(command: ByteView): BuildVersion {
  const toolCount = command.u32(20);
  command.require(24, toolCount * 8, "the list of tools");
  return {
    platform: PLATFORMS[command.u32(8)] ?? "unknown",
    minimumOs: command.u32(12),
    sdk: command.u32(16),
    tools: Array.from({ length: toolCount }, (_, index) => {
      const tool = command.u32(24 + index * 8);
      return { tool: TOOLS[tool] ?? `tool-${tool}`, version: command.u32(28 + index * 8) };
    }),
  };
}

/** These commands predate simulator platforms: an Intel slice for a device's OS is a simulator slice. */
export function readVersionMin(
  command: ByteView,
  system: "macOS" | "iOS" | "tvOS" | "watchOS",
  cpuType: number,
): BuildVersion {
  const intel = cpuType === CpuType.i386 || cpuType === CpuType.x86_64;
  const platform: Platform = intel && system !== "macOS" ? `${system}-simulator` : system;
  return { platform, minimumOs: command.u32(8), sdk: command.u32(12), tools: [] };
}

/** `LC_SOURCE_VERSION` packs A.B.C.D.E as 24, 10, 10, 10 and 10 bits. */
export function readSourceVersion(command: ByteView): string {
  const packed = command.u64(8);
  const parts = [packed >> 40n, ...[30n, 20n, 10n, 0n].map((shift) => (packed >> shift) & 0x3ffn)];
  while (parts.length > 2 && parts.at(-1) === 0n) parts.pop();
  return parts.join(".");
}
