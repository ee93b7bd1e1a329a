import { type ApplyContext, type FixupPlan, type ImageFixups, TargetFlag } from "@premain/phase";
import {
  type Address,
  type Guest,
  type GuestTask,
  immediately,
  type LoadedImage,
  loader,
  Protection,
} from "@premain/phase/guest";
import { weakImportsAssumed } from "./findings.ts";
import { lazyBinder } from "./lazy-binder.ts";
import { PointerWriter } from "./pointer-writer.ts";
import { threadLocals } from "./thread-locals.ts";

const STEP = { dyld2: "ImageLoader::link", dyld3: "dyld3::Loader::applyFixupsToImage" } as const;

export function* applyFixups(
  plan: FixupPlan,
  { guest, plans, options, pipeline }: ApplyContext<"image-loader">,
): GuestTask {
  Object.assign(lazyBinder(guest), {
    interposing: plan.interposing,
    images: plans["image-loader"].images,
    emptyHost: options.library !== undefined,
    pipeline,
  });
  for (const fixups of plan.images) {
    const image = loader(guest).image(fixups.image);
    const detail = `${image.name}: ${fixups.counts.rebases} rebases, ${fixups.counts.binds} binds`;
    yield* guest.span(
      { kind: "step", name: STEP[pipeline], detail },
      immediately(() => fixUp(guest, image, fixups)),
    );
  }
}

function fixUp(guest: Guest, image: LoadedImage, fixups: ImageFixups): void {
  const writer = new PointerWriter(guest.memory, image.address);
  writer.rebase(fixups.rebaseAt, fixups.rebaseTo);
  writer.bind(fixups.bindAt, fixups.bindTo, targetValues(guest, image, fixups));
  if (fixups.threadLocals) threadLocals(guest).addImage(image.address, fixups.threadLocals);
  for (const { offset, size, protection, readOnlyAfterFixups } of image.file?.segments ?? []) {
    if (readOnlyAfterFixups)
      guest.memory.protect(image.address + offset, size, protection & ~Protection.write);
  }
}

/** Each target's pointer, as its low and high words. */
function targetValues(guest: Guest, client: LoadedImage, fixups: ImageFixups): Int32Array {
  const { targetImage, targetOffset, targetHigh, targetFlags } = fixups;
  const values = new Int32Array(2 * targetImage.length);
  const assumed = { present: [] as string[], absent: [] as string[] };
  const systemAddress = (library: LoadedImage, target: number): Address => {
    const name = fixups.symbols[fixups.targetName[target]];
    if (name === "dyld_stub_binder") return lazyBinder(guest).address;
    if (name === "__tlv_bootstrap") return threadLocals(guest).lookup;
    const weak = (targetFlags[target] & TargetFlag.weakImport) !== 0;
    // A weak import from a named system library asks "is the OS new enough?"; a flat one asks "is anyone there?".
    if (weak && targetFlags[target] & TargetFlag.flat) {
      const found = loader(guest).findSymbol(name.slice(1));
      if (found === 0) assumed.absent.push(name);
      return found;
    }
    const address = loader(guest).bindSystem(library, name);
    // Swift's autolinking symbols exist to be linked, and are never used.
    const isGuess =
      weak && guest.hostSymbolAt(address)?.unmodelled && !name.startsWith("__swift_FORCE_LOAD_");
    if (isGuess) assumed.present.push(name);
    return address;
  };

  let library: LoadedImage | undefined;
  for (let target = 0; target < targetImage.length; target++) {
    const index = targetImage[target];
    if (library?.index !== index) library = index < 0 ? undefined : loader(guest).image(index);
    const base = library === undefined ? 0 : library.file ? library.address : systemAddress(library, target);
    const value = base + targetOffset[target];
    values[2 * target] = value;
    values[2 * target + 1] = Math.floor(value / 2 ** 32) + targetHigh[target];
  }
  if (assumed.present.length > 0) guest.report(weakImportsAssumed(client.name, assumed.present, true));
  if (assumed.absent.length > 0) guest.report(weakImportsAssumed(client.name, assumed.absent, false));
  return values;
}
