/** A version packed as Mach-O packs it, `xxxx.yy.zz` in nibbles, so that versions compare as numbers. */
export type Version = number;

/** OS versions from `oldest` to `newest`, both included. */
export interface VersionRange {
  readonly oldest: Version;
  readonly newest: Version;
}

export function version(major: number, minor = 0, patch = 0): Version {
  return major * 0x10000 + minor * 0x100 + patch;
}

export function formatVersion(packed: Version): string {
  const patch = packed & 0xff;
  return `${packed >>> 16}.${(packed >>> 8) & 0xff}${patch === 0 ? "" : `.${patch}`}`;
}

/** Reads `17`, `17.4` or `17.4.1`. Anything else gives `undefined`. */
export function parseVersion(text: string): Version | undefined {
  const match = /^(\d{1,4})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?$/.exec(text.trim());
  if (!match) return undefined;
  const [major, minor, patch] = match.slice(1).map((part) => Number(part ?? 0));
  return minor > 255 || patch > 255 ? undefined : version(major, minor, patch);
}

/** The versions that both ranges hold, if any. */
export function overlap(a: VersionRange, b: Partial<VersionRange>): VersionRange | undefined {
  const oldest = Math.max(a.oldest, b.oldest ?? 0);
  const newest = Math.min(a.newest, b.newest ?? a.newest);
  return oldest <= newest ? { oldest, newest } : undefined;
}
