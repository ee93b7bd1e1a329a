import type { Bundle } from "@premain/app-bundle/plist";
import { type AppPlan, type Diagnostic, implementsMethod, overlap, type VersionRange } from "@premain/phase";
import { APPLICATION_ROLE, CONFIGURATION_METHOD, SCENES_INTRODUCED } from "./app-info.ts";
import type { LifecycleContext } from "./plan-app.ts";

/** An interface file that `Info.plist` names. */
interface Reference {
  readonly key: string;
  readonly name: string;
  readonly extension: "storyboardc" | "nib";
  /** The OS versions that are certain to load it. */
  readonly loadedOn?: VersionRange;
}

/** The finding for a storyboard or a nib that a bundle lacks, in UIKit's words. */
export function missingInterface(
  name: string,
  extension: Reference["extension"],
  bundle: string,
): Omit<Diagnostic, "severity"> {
  const isNib = extension === "nib";
  return {
    code: "missing-storyboard",
    message: isNib
      ? `Could not load NIB in bundle: 'NSBundle <${bundle}> (loaded)' with name '${name}'`
      : `Could not find a storyboard named '${name}' in bundle NSBundle <${bundle}> (loaded)`,
    cause: `The bundle has no ${name}.${extension} for this device and language.`,
    fix: `Add the ${isNib ? "nib" : "storyboard"} to the app's target, or correct or remove what names it.`,
  };
}

function* references({ plans }: LifecycleContext, app: AppPlan): Generator<Reference> {
  const { os, file } = plans["macho-parser"];
  const scenes = app.scenes ?? [];
  const choosesInCode = implementsMethod(plans["objc-runtime"], `-${CONFIGURATION_METHOD}`);
  // Apple does not say whether an app with scenes still loads its main interface file.
  const mayUseScenes = file.sdk >= SCENES_INTRODUCED && (app.scenes !== undefined || choosesInCode === true);
  const loadedOn = mayUseScenes ? overlap(os, { newest: SCENES_INTRODUCED - 1 }) : os;
  if (app.mainStoryboard !== undefined)
    yield { key: "UIMainStoryboardFile", name: app.mainStoryboard, extension: "storyboardc", loadedOn };
  if (app.mainNib !== undefined) {
    const nib = { key: "NSMainNibFile", name: app.mainNib, extension: "nib" } as const;
    yield app.mainStoryboard === undefined ? { ...nib, loadedOn } : nib;
  }

  const candidates = scenes.filter(({ role }) => role === APPLICATION_ROLE);
  const chosen = candidates.length === 1 || choosesInCode === false ? candidates[0] : undefined;
  for (const scene of scenes) {
    if (scene.storyboard === undefined) continue;
    const isUsed = scene === chosen && file.sdk >= SCENES_INTRODUCED;
    const loadedOn = isUsed ? overlap(os, { oldest: SCENES_INTRODUCED }) : undefined;
    yield { key: "UISceneStoryboardFile", name: scene.storyboard, extension: "storyboardc", loadedOn };
  }
}

/** Why the file was not found. `uncertain` is for a bundle in which some devices may still find it. */
function explain(
  { files }: LifecycleContext,
  bundle: Bundle,
  { name, extension }: Reference,
): { reason: string; uncertain?: boolean } {
  const fileName = `${name}.${extension}`;
  const localization = bundle.localizations.find((localization) =>
    bundle.findResource(fileName, { localization }),
  );
  if (localization !== undefined)
    return { reason: `only ${localization}.lproj has ${fileName}`, uncertain: true };
  const stem = name.replace(/\.(storyboardc?|xib|nib)$/, "");
  if (bundle.findResource(`${stem}.${extension}`))
    return { reason: "the name should not have an extension", uncertain: true };

  const folders = ["", ...bundle.localizations.map((localization) => `/${localization}.lproj`)];
  const present = folders.flatMap((folder) => files.list(bundle.resourcePath + folder) ?? []);
  const otherCase = present.find((entry) => entry.toLowerCase() === fileName.toLowerCase());
  if (otherCase !== undefined) return { reason: `the bundle has ${otherCase}, and letter case matters` };
  const source = present.find((entry) => entry === `${name}.${extension === "nib" ? "xib" : "storyboard"}`);
  if (source !== undefined) return { reason: `${source} was copied into the bundle without being compiled` };
  return { reason: `the bundle has no ${fileName}, localized or not` };
}

export function* checkInterfaceFiles(
  context: LifecycleContext,
  bundle: Bundle,
  app: AppPlan,
): Generator<Diagnostic> {
  const { os } = context.plans["macho-parser"];
  for (const reference of references(context, app)) {
    const { key, name, extension, loadedOn } = reference;
    if (bundle.findResource(`${name}.${extension}`) !== undefined) continue;
    const { reason, uncertain } = explain(context, bundle, reference);
    const isError = loadedOn !== undefined && !uncertain;
    const outcome = isError ? "UIKit throws at launch" : "UIKit throws if it comes to load it";
    yield {
      ...missingInterface(name, extension, bundle.path),
      severity: isError ? "error" : "warning",
      cause: `Info.plist sets ${key} to "${name}", but ${reason}. ${outcome}.`,
      os: isError && (loadedOn.oldest !== os.oldest || loadedOn.newest !== os.newest) ? loadedOn : undefined,
    };
  }
}
