import { Cursor } from "../binary/cursor.ts";
import type { MachO } from "../macho.ts";

/** `LC_FUNCTION_STARTS`, as ascending offsets from the image base. A Thumb function's is odd. */
export function functionStarts(image: MachO): number[] {
  const data = image.linkeditData("LC_FUNCTION_STARTS");
  const starts: number[] = [];
  if (!data) return starts;
  const cursor = new Cursor(data);
  for (let offset = 0; !cursor.done; ) {
    const distance = cursor.uleb();
    if (distance === 0) break;
    offset += distance;
    starts.push(offset);
  }
  return starts;
}

/** Indexed by `DICE_KIND_*`. */
const DATA_KINDS = [
  "unknown",
  "data",
  "jump-table-8",
  "jump-table-16",
  "jump-table-32",
  "absolute-jump-table-32",
] as const;

/** Bytes among the instructions that are not instructions. */
export interface DataInCode {
  readonly offset: number;
  readonly size: number;
  readonly kind: (typeof DATA_KINDS)[number];
}

export function dataInCode(image: MachO): DataInCode[] {
  const table = image.linkeditData("LC_DATA_IN_CODE");
  if (!table) return [];
  return Array.from({ length: table.length >>> 3 }, (_, index) => ({
    offset: table.u32(index * 8),
    size: table.u16(index * 8 + 4),
    kind: DATA_KINDS[table.u16(index * 8 + 6)] ?? "unknown",
  }));
}
