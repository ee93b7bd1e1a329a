import { type AppPlan, type Diagnostic, definesClass, type ObjcPlan, splitNames } from "@premain/phase";
import type { LifecycleContext } from "./plan-app.ts";

/** The system's own application, scene and delegate classes. CarPlay's begin with CP. */
const SYSTEM_CLASS = /^(_?(UI|NS|CP)[A-Z]|SwiftUI\.)/;

export const CLASS_FIX =
  "Compile the class into the app. Write a Swift class's name with its module, as Module.Class.";

export function unloadableClassMessage(key: string, name: string): string {
  return `Info.plist contained ${key} key, but could not load class with name "${name}".`;
}

/** `Module.Class` for a stored `_TtC6Module5Class`. */
function writtenName(stored: string): string {
  const match = /^_TtC(\d+)(.*)$/.exec(stored);
  if (!match) return stored;
  const moduleLength = Number(match[1]);
  return `${match[2].slice(0, moduleLength)}.${match[2].slice(moduleLength).replace(/^\d+/, "")}`;
}

function suggestion(objc: ObjcPlan, name: string): string {
  const withoutModule = (written: string): string | undefined => written.split(".").at(-1);
  const namesake = objc.images
    .flatMap(({ classNames }) => splitNames(classNames).map(writtenName))
    .find((written) => withoutModule(written) === withoutModule(name));
  return namesake === undefined ? CLASS_FIX : `The app has "${namesake}": write that name in Info.plist.`;
}

/** Only warnings, since an app can register a class as it runs. */
export function* checkClasses({ plans }: LifecycleContext, app: AppPlan): Generator<Diagnostic> {
  const objc = plans["objc-runtime"];
  const named = [
    ["NSPrincipalClass", app.principalClass, "the app cannot start"] as const,
    ...(app.scenes ?? []).flatMap(({ sceneClass, delegateClass }) => [
      ["UISceneClassName", sceneClass, "the scene is not of that class"] as const,
      ["UISceneDelegateClassName", delegateClass, "the scene has no delegate and may stay black"] as const,
    ]),
  ];
  for (const [key, name, outcome] of named) {
    if (name === undefined || SYSTEM_CLASS.test(name) || definesClass(objc, name) !== false) continue;
    yield {
      code: "missing-class",
      severity: "warning",
      message: unloadableClassMessage(key, name),
      cause: `No image of the app defines ${name}. Unless it is registered at run time, ${outcome}.`,
      fix: suggestion(objc, name),
    };
  }
}
