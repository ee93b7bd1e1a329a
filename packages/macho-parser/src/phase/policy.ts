import {
  baseSystem,
  type ImageFile,
  NEWEST_OS,
  type Platform,
  runsOnMac,
  type Version,
  type VersionRange,
  version,
} from "@premain/phase";

/** Apple states its rules by season, and each system has its own number for one. */
const RELEASES = {
  fall2015: { macOS: version(10, 11), iOS: version(9), watchOS: version(2), visionOS: 0 },
  fall2018: { macOS: version(10, 14), iOS: version(12), watchOS: version(5), visionOS: 0 },
  fall2019: { macOS: version(10, 15), iOS: version(13), watchOS: version(6), visionOS: 0 },
  fall2020: { macOS: version(11), iOS: version(14), watchOS: version(7), visionOS: 0 },
  fall2021: { macOS: version(12), iOS: version(15), watchOS: version(8), visionOS: 0 },
  fall2024: { macOS: version(15), iOS: version(18), watchOS: version(11), visionOS: version(2) },
  spring2025: {
    macOS: version(15, 4),
    iOS: version(18, 4),
    watchOS: version(11, 4),
    visionOS: version(2, 4),
  },
  fall2025: { macOS: version(26), iOS: version(26), watchOS: version(26), visionOS: version(26) },
} as const;

type Release = keyof typeof RELEASES;

/** OS versions on which something is fatal, or `undefined` for none. */
export type FatalOn = Partial<VersionRange> | undefined;

export const ALWAYS: FatalOn = {};

/** `undefined` for a system whose releases we do not know, to which no dated rule is applied. */
function release(platform: Platform, name: Release): Version | undefined {
  const system = baseSystem(platform);
  const versions: Partial<Record<Platform, Version>> = RELEASES[name];
  return versions[system === "tvOS" ? "iOS" : system];
}

function builtSince({ platform, sdk }: ImageFile, name: Release): boolean {
  return sdk >= (release(platform, name) ?? Number.POSITIVE_INFINITY);
}

function before(platform: Platform, name: Release): FatalOn {
  const first = release(platform, name);
  return first ? { newest: first - 1 } : undefined;
}

interface SdkThresholds {
  /** For libraries in dyld-1284 to 1286 (spring 2025), the first loaders to run dyld's validator. */
  readonly spring2025?: Release;
  /** From dyld-1323 (fall 2025), which validates executables too. */
  readonly library: Release;
  readonly executable?: Release;
}

/** A rule of dyld's `Policy`, which spares images that were built with an older SDK. */
function validatorRule(thresholds: SdkThresholds): (file: ImageFile) => FatalOn {
  return (file) => {
    const isExecutable = file.kind === "executable";
    const early =
      !isExecutable && thresholds.spring2025 !== undefined && builtSince(file, thresholds.spring2025);
    const late = builtSince(file, (isExecutable && thresholds.executable) || thresholds.library);
    if (!early && !late) return undefined;
    return {
      oldest: release(file.platform, early ? "spring2025" : "fall2025"),
      ...(late ? {} : before(file.platform, "fall2025")),
    };
  };
}

type Rule = (file: ImageFile) => FatalOn;

export const rejectsDuplicateRunPaths: Rule = validatorRule({
  spring2025: "spring2025",
  library: "fall2025",
});
export const rejectsDuplicateLinks: Rule = validatorRule({ spring2025: "fall2024", library: "fall2025" });
export const rejectsMissingUuid: Rule = validatorRule({
  spring2025: "fall2021",
  library: "fall2021",
  executable: "fall2025",
});
export const rejectsLinkingNothing: Rule = validatorRule({ spring2025: "spring2025", library: "spring2025" });
export const rejectsDuplicateSegments: Rule = validatorRule({ library: "fall2025" });
export const rejectsDataPermissions: Rule = validatorRule({ library: "fall2025" });
export const rejectsTextPermissions: Rule = validatorRule({ spring2025: "fall2019", library: "fall2019" });
export const rejectsWritableLinkedit: Rule = validatorRule({
  spring2025: "fall2015",
  library: "fall2015",
  executable: "fall2025",
});

export const rejectsSecondUuid: Rule = ({ platform, kind }) => {
  const oldest = release(platform, kind === "executable" ? "fall2025" : "spring2025");
  return oldest === undefined ? undefined : { oldest };
};

/** Older loaders do not know `LC_DYLD_CHAINED_FIXUPS`, which is marked as required. */
export const rejectsChainedFixups: Rule = ({ platform }) => before(platform, "fall2019");

/** dyld2 and dyld3 compare compatibility versions, but only of a library built for an older system. dyld4 never does. */
export const rejectsOlderCompatibilityVersion: Rule = ({ platform, minOS }) =>
  minOS < (release(platform, "fall2018") ?? 0) ? before(platform, "fall2021") : undefined;

/** Whether a process can load a library that was built for a platform. */
export function acceptsPlatform(process: Platform, library: Platform): boolean {
  return (
    process === library ||
    (process === "macCatalyst" && library === "macOS") ||
    (process === "iOS" && library === "visionOS") ||
    (process === "iOS-simulator" && library === "visionOS-simulator")
  );
}

/** The OS versions that have hardware for an architecture. */
export function versionsRunning({ platform, arch, pointerSize }: ImageFile): VersionRange {
  const system = baseSystem(platform);
  const range = (oldest: Version | undefined, newest = NEWEST_OS): VersionRange => ({
    oldest: oldest ?? 0,
    newest,
  });
  if (arch.startsWith("ppc")) return range(0, version(10, 7) - 1);
  if (pointerSize === 4 && system === "macOS") return range(0, version(10, 15) - 1);
  if (pointerSize === 4 && system === "iOS") return range(0, version(11) - 1);
  if (arch === "armv7k") return range(0, version(9) - 1);
  if (arch === "arm64_32") return range(release(platform, "fall2018"));
  if (!arch.startsWith("arm64")) return range(0);
  if (runsOnMac(platform)) return range(release(platform, "fall2020"));
  return system === "iOS" ? range(version(arch === "arm64e" ? 12 : 7)) : range(0);
}
