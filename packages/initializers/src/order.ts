import { type ImageFixups, type ImagesPlan, LIBSYSTEM, TargetFlag } from "@premain/phase";

/**
 * The order in which images are initialized: libSystem, then each root's graph depth first, dependencies
 * before their clients. Upward links wait until the root is done, and delayed links until a `dlopen`.
 */
export function initializationOrder(
  { images, roots }: ImagesPlan,
  fixups: ReadonlyMap<number, ImageFixups>,
): number[] {
  const order: number[] = [];
  const entered = new Set<number>();
  const anyDelayed = images.some(({ dependencies }) => dependencies.some(({ delayed }) => delayed));
  const active = anyDelayed ? activeImages({ images, roots }, fixups) : undefined;
  const upward: number[] = [];

  const visit = (index: number): void => {
    // Marking an image on entry is what breaks cycles.
    if (entered.has(index)) return;
    entered.add(index);
    for (const { image, kind } of images[index].dependencies) {
      if (image === undefined || active?.has(image) === false) continue;
      if (kind === "upward") upward.push(image);
      else visit(image);
    }
    order.push(index);
  };

  const libSystem = images.findIndex(({ path, installName }) => (installName ?? path) === LIBSYSTEM);
  for (const root of libSystem < 0 ? roots : [libSystem, ...roots]) {
    visit(root);
    for (const image of upward) visit(image);
    upward.length = 0;
  }
  return order;
}

/** The images whose delay is cancelled, or that have none: an active image links them normally, or binds to them by search. */
function activeImages(
  { images, roots }: Pick<ImagesPlan, "images" | "roots">,
  fixups: ReadonlyMap<number, ImageFixups>,
): Set<number> {
  const active = new Set(roots);
  for (const index of active) {
    for (const { image, delayed } of images[index].dependencies) {
      if (image !== undefined && !delayed) active.add(image);
    }
    const own = fixups.get(index);
    own?.targetImage.forEach((image, target) => {
      if (image >= 0 && own.targetFlags[target] & TargetFlag.flat) active.add(image);
    });
  }
  return active;
}
