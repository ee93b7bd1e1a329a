import { formatVersion, type Version, type VersionRange, version } from "./version.ts";

export type Platform =
  | "macOS"
  | "iOS"
  | "tvOS"
  | "watchOS"
  | "visionOS"
  | "macCatalyst"
  | "iOS-simulator"
  | "tvOS-simulator"
  | "watchOS-simulator"
  | "visionOS-simulator"
  | "bridgeOS"
  | "driverKit"
  | "unknown";

/** The newest OS that premain knows. Apple numbers all of its systems alike from 26. */
export const NEWEST_OS: Version = version(27);

/** The system whose version numbers and rules a platform follows. */
export function baseSystem(platform: Platform): Platform {
  return platform === "macCatalyst" ? "iOS" : (platform.replace("-simulator", "") as Platform);
}

export function isSimulator(platform: Platform): boolean {
  return platform.endsWith("-simulator");
}

/** Whether it is a Mac that runs the platform's programs, rather than a device. */
export function runsOnMac(platform: Platform): boolean {
  return platform === "macOS" || platform === "macCatalyst" || isSimulator(platform);
}

/** `iOS 15.0`, `iOS 26.0 and later`, `iOS 12.0 to 14.0`, or `iOS 12.0 until 13.0` for a range that ends below 13.0. */
export function describeVersions(platform: Platform, { oldest, newest }: VersionRange): string {
  const start = `${baseSystem(platform)} ${formatVersion(oldest)}`;
  if (oldest === newest) return start;
  if (newest >= NEWEST_OS) return `${start} and later`;
  return (newest & 0xff) === 0xff
    ? `${start} until ${formatVersion(newest + 1)}`
    : `${start} to ${formatVersion(newest)}`;
}
