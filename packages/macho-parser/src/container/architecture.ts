/** `cputype` values of <mach/machine.h>. */
export const CpuType = {
  m68k: 6,
  i386: 7,
  x86_64: 0x0100_0007,
  hppa: 11,
  arm: 12,
  arm64: 0x0100_000c,
  arm64_32: 0x0200_000c,
  sparc: 14,
  ppc: 18,
  ppc64: 0x0100_0012,
} as const;

/** The top byte of `cpusubtype` holds capabilities, such as the pointer-authentication ABI. */
export const CPU_SUBTYPE_MASK = 0x00ff_ffff;

type Family = readonly [name: string, subtypes?: Readonly<Record<number, string>>];

const FAMILIES: Readonly<Record<number, Family>> = {
  [CpuType.m68k]: ["m68k"],
  [CpuType.i386]: ["i386"],
  [CpuType.x86_64]: ["x86_64", { 8: "x86_64h" }],
  [CpuType.hppa]: ["hppa"],
  [CpuType.arm]: [
    "arm",
    {
      5: "armv4t",
      6: "armv6",
      7: "armv5",
      8: "xscale",
      9: "armv7",
      10: "armv7f",
      11: "armv7s",
      12: "armv7k",
      13: "armv8",
      14: "armv6m",
      15: "armv7m",
      16: "armv7em",
    },
  ],
  [CpuType.arm64]: ["arm64", { 2: "arm64e" }],
  [CpuType.arm64_32]: ["arm64_32"],
  [CpuType.sparc]: ["sparc"],
  [CpuType.ppc]: ["ppc", { 9: "ppc750", 10: "ppc7400", 11: "ppc7450", 100: "ppc970" }],
  [CpuType.ppc64]: ["ppc64", { 100: "ppc970-64" }],
};

/** The name that `lipo` and `-arch` use. */
export function archName(cpuType: number, cpuSubtype: number): string {
  const family: Family | undefined = FAMILIES[cpuType];
  if (!family) return `cpu-${cpuType}`;
  return family[1]?.[cpuSubtype & CPU_SUBTYPE_MASK] ?? family[0];
}
