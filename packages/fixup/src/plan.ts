import { MalformedImage } from "@premain/macho-parser";
import { openImage } from "@premain/macho-parser/phase";
import {
  type FixupPlan,
  type ImageFixups,
  listedSymbol,
  malformedFinding,
  type PlanContext,
  type PlannedImage,
  TargetFlag,
} from "@premain/phase";
import { flatNotChecked, symbolNotFound, systemNotChecked } from "./findings.ts";
import { interposed, readInterposing } from "./interposing.ts";
import { noFixups, planImage } from "./plan-image.ts";
import { redirectBinds } from "./redirect.ts";
import { Resolver } from "./resolver.ts";

type Context = PlanContext<"image-loader">;

export function planFixups(context: Context): FixupPlan {
  const { files, options, batch, earlier, sdk } = context;
  const { images, first } = context.plans["image-loader"];
  const opened = images.map((image) => openImage(files, image));
  const { unloaded = [], hidden = [] } = batch.kind === "dlopen" ? batch : {};
  let lastOpened = 0;
  const resolver = new Resolver({
    images: images.map((image, index) => (unloaded.includes(index) ? undefined : image)),
    open(index) {
      lastOpened = index;
      return opened[index];
    },
    isHidden: (index) => hidden.includes(index),
    sdk,
    emptyHost: options.library !== undefined,
  });
  const lazyBinding = options.lazyBinding && options.environment.DYLD_BIND_AT_LAUNCH === undefined;

  const planned: ImageFixups[] = [];
  const interposing = [...(earlier.at(0)?.fixup.interposing ?? [])];
  for (let index = first; index < images.length; index++) {
    const file = opened[index];
    if (!file) continue;
    const missing = new Set<string>();
    lastOpened = index;
    try {
      const fixups = planImage({
        index,
        images,
        file,
        resolver,
        lazyBinding,
        onMissing(symbol) {
          const key = `${symbol.ordinal} ${symbol.name}`;
          if (!missing.has(key)) context.report(symbolNotFound(images, symbol));
          missing.add(key);
        },
      });
      lastOpened = index;
      if (batch.kind === "launch" && index > 0) interposing.push(...readInterposing(file, fixups));
      planned.push(fixups);
    } catch (error) {
      if (!(error instanceof MalformedImage)) throw error;
      // A lookup can fail in another image's export trie.
      context.report(malformedFinding(images[lastOpened], error.message));
      planned.push(noFixups(index));
    }
  }
  if (options.purpose === "check") reportUnchecked(context, images, planned);
  const plan = { images: planned, interposing };
  if (interposing.length === 0) return plan;
  return redirectBinds(plan, context, ({ client, target }) => {
    const definition = interposed(interposing, target, client);
    return definition === target ? undefined : definition;
  });
}

function reportUnchecked(
  { sdk, report }: Context,
  images: readonly PlannedImage[],
  planned: readonly ImageFixups[],
): void {
  const unchecked = new Set<string>();
  for (const fixups of planned) {
    const flat: string[] = [];
    for (const [target, index] of fixups.targetImage.entries()) {
      const name = listedSymbol(fixups, target);
      if (name === undefined || index < 0 || images[index].file) continue;
      if (images[0].file && sdk?.exports(images[index].path, name, images[0].file)) continue;
      if ((fixups.targetFlags[target] & ~TargetFlag.listed) === TargetFlag.flat && !name.startsWith("__Z"))
        flat.push(name);
      else unchecked.add(name);
    }
    if (flat.length > 0) report(flatNotChecked(images[fixups.image].name, flat));
  }
  if (unchecked.size > 0) report(systemNotChecked(unchecked.size, sdk !== undefined));
}
