import { type AppPlan, baseSystem, type Diagnostic, implementsMethod, overlap } from "@premain/phase";
import { APPLICATION_ROLE, CONFIGURATION_METHOD, SCENES_REQUIRED } from "./app-info.ts";
import type { LifecycleContext } from "./plan-app.ts";

/** `UIApplicationMain` in C and in Swift, and `UIApplicationDelegate.main()`. */
const UIKIT_ENTRIES = ["UIApplicationMain", "$sSo21UIApplicationDelegateP5UIKitE4main"];
/** `SwiftUI.App.main()`, which brings scenes of its own. */
const SWIFTUI_ENTRY = "$s7SwiftUI3AppPAAE4main";

/** The finding for an app that is certain to be stopped. */
export const SCENES_REQUIRED_ERROR: Diagnostic = {
  code: "missing-scenes",
  severity: "error",
  message: "Application failed to launch: UIScene life cycle is required for apps built with this SDK.",
  cause: `Info.plist has no UIApplicationSceneManifest, and the app delegate has no ${CONFIGURATION_METHOD}.`,
  fix: "Declare a scene delegate in UIApplicationSceneManifest, and create the window from its scene.",
};

function startsWithUIKit({ plans }: LifecycleContext): boolean {
  const isImported = (part: string): boolean =>
    plans.fixup.images.some(({ symbols }) => symbols.some((symbol) => symbol.includes(part)));
  return UIKIT_ENTRIES.some(isImported) && !isImported(SWIFTUI_ENTRY);
}

export function* checkScenes(context: LifecycleContext, { scenes }: AppPlan): Generator<Diagnostic> {
  if (scenes?.some(({ role, delegateClass }) => role === APPLICATION_ROLE && delegateClass !== undefined))
    return;
  const hasMethod = implementsMethod(context.plans["objc-runtime"], `-${CONFIGURATION_METHOD}`);
  if (hasMethod === true || !startsWithUIKit(context)) return;

  const { file, os } = context.plans["macho-parser"];
  const stoppedOn = file.sdk >= SCENES_REQUIRED ? overlap(os, { oldest: SCENES_REQUIRED }) : undefined;
  if (stoppedOn && scenes === undefined && hasMethod === false && baseSystem(file.platform) === "iOS") {
    yield { ...SCENES_REQUIRED_ERROR, os: stoppedOn };
    return;
  }
  const manifest = scenes === undefined ? "has no UIApplicationSceneManifest" : "names no scene delegate";
  const method = hasMethod === undefined ? "it is not known whether a class has" : "no class has";
  const outcome =
    file.sdk >= SCENES_REQUIRED
      ? "With this SDK, version 27 of the system stops an app that has no scenes."
      : "This build launches, but one made with SDK 27 or later will not launch on iOS 27.";
  yield {
    ...SCENES_REQUIRED_ERROR,
    severity: "warning",
    message: "The app does not adopt the UIScene life cycle.",
    cause: `Info.plist ${manifest}, and ${method} ${CONFIGURATION_METHOD}. ${outcome}`,
  };
}
