import type { ImageObjc, NameTable } from "@premain/phase";
import { type Guest, guestState } from "@premain/phase/guest";

export interface PlannedTables {
  readonly tables: ImageObjc;
  /** Its batch's selectors. */
  readonly selectors: NameTable;
}

/** What the phase's `apply` leaves for `map_images`, by image index. The runtime ignores an image that is not here. */
export const plannedTables: (guest: Guest) => Map<number, PlannedTables> = guestState(() => new Map());
