import type { ByteView } from "../binary/byte-view.ts";
import { CpuType } from "../container/architecture.ts";

type StateLayout = readonly [flavor: number, counterOffset: number, wide: boolean];

/** Where each CPU's general thread state keeps the program counter. */
const LAYOUTS: Readonly<Record<number, StateLayout>> = {
  [CpuType.i386]: [1, 10 * 4, false],
  [CpuType.x86_64]: [4, 16 * 8, true],
  [CpuType.arm]: [1, 15 * 4, false],
  [CpuType.arm64]: [6, 32 * 8, true],
  [CpuType.arm64_32]: [6, 32 * 8, true],
  [CpuType.ppc]: [1, 0, false],
  [CpuType.ppc64]: [5, 0, true],
};

/** The start address in an `LC_THREAD` or `LC_UNIXTHREAD`, if it has a state that we know. */
export function readProgramCounter(command: ByteView, cpuType: number): number | undefined {
  const layout: StateLayout | undefined = LAYOUTS[cpuType];
  if (!layout) return undefined;
  const [flavor, counterOffset, wide] = layout;
  for (let state = 8; state + 8 <= command.length; state += 8 + command.u32(state + 4) * 4) {
    const field = state + 8 + counterOffset;
    if (command.u32(state) === flavor) return wide ? command.i64(field) : command.u32(field);
  }
  return undefined;
}
