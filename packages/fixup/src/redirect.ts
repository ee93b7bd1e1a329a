import {
  type Definition,
  type FixupPlan,
  imageBytes,
  listedSymbol,
  type PhaseContext,
  TargetFlag,
} from "@premain/phase";

export interface Bind {
  /** The image that has the bind. */
  readonly client: number;
  /** The symbol, with its leading underscore. */
  readonly name: string;
  readonly target: Definition;
}

const utf8 = new TextDecoder();

/** A plan whose binds go where `redirect` says. It gives `undefined` to leave one as it is. */
export function redirectBinds(
  plan: FixupPlan,
  { files, plans }: PhaseContext<"image-loader">,
  redirect: (bind: Bind) => Definition | undefined,
): FixupPlan {
  const images = plan.images.map((fixups) => {
    const bytes = imageBytes(files, plans["image-loader"].images[fixups.image]) ?? new Uint8Array();
    const changed = structuredClone(fixups);
    const symbols = [...fixups.symbols];
    for (const [index, image] of fixups.targetImage.entries()) {
      const symbol = listedSymbol(fixups, index);
      const start = fixups.targetName[index];
      // A target with no name is a rebase.
      if (symbol === undefined && start === 0) continue;
      const name = symbol ?? utf8.decode(bytes.subarray(start, bytes.indexOf(0, start)));
      const to = redirect({
        client: fixups.image,
        name,
        target: { image, offset: fixups.targetOffset[index], symbol },
      });
      if (!to) continue;
      changed.targetImage[index] = to.image;
      changed.targetOffset[index] = to.offset;
      changed.targetFlags[index] |= TargetFlag.listed;
      changed.targetName[index] = symbols.push(to.symbol ?? name) - 1;
    }
    return { ...changed, symbols };
  });
  return { ...plan, images };
}
