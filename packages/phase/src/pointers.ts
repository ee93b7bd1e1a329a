import { type ImageFixups, listedSymbol, TargetFlag } from "./fixup-plan.ts";
import { lastAtMost } from "./lists.ts";

/** What a pointer holds once it is fixed up. */
export interface PlannedPointer {
  /** An image, or `UNRESOLVED`. In a system library, `offset` is the addend to `symbol`. */
  readonly image: number;
  readonly offset: number;
  /** The symbol, where it leads into no image's file. */
  readonly symbol?: string;
  readonly weakImport?: boolean;
}

/** The last of equal locations is the one that is left in memory. */
function indexOf(locations: Uint32Array, offset: number): number {
  const index = lastAtMost(locations, offset);
  return index >= 0 && locations[index] === offset ? index : -1;
}

/**
 * Follows the pointer at an image's offset without running anything. A location with no fixup gives
 * `undefined`. A missing weak import gives `ABSOLUTE` as its image.
 */
export function pointerAt(fixups: ImageFixups, offset: number): PlannedPointer | undefined {
  const bind = indexOf(fixups.bindAt, offset);
  if (bind < 0) {
    const rebase = indexOf(fixups.rebaseAt, offset);
    return rebase < 0 ? undefined : { image: fixups.image, offset: fixups.rebaseTo[rebase] };
  }
  const target = fixups.bindTo[bind];
  return {
    image: fixups.targetImage[target],
    offset: fixups.targetOffset[target],
    symbol: listedSymbol(fixups, target),
    weakImport: (fixups.targetFlags[target] & TargetFlag.weakImport) !== 0,
  };
}
