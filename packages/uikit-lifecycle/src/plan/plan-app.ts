import { isPlistError, readBundle } from "@premain/app-bundle/plist";
import { baseSystem, type Diagnostic, type LifecyclePlan, type PlanContext } from "@premain/phase";
import { deviceFamilies, readAppPlan } from "./app-info.ts";
import { checkClasses } from "./missing-classes.ts";
import { checkInterfaceFiles } from "./missing-interfaces.ts";
import { checkScenes } from "./missing-scenes.ts";

export type LifecycleContext = PlanContext<"macho-parser" | "fixup" | "objc-runtime">;

function planBundle(context: LifecycleContext, path: string): LifecyclePlan {
  const { files, options, plans } = context;
  const families = deviceFamilies(files, path, plans["macho-parser"].file.platform);
  const judged = options.purpose === "check" ? families : families.slice(0, 1);
  const bundles = judged.map((device) => readBundle(files, path, { device }));
  if (bundles[0].info.has("NSExtension") || bundles[0].info.has("EXAppExtensionAttributes")) return {};
  const apps = bundles.map(({ info }) => readAppPlan(info));

  // A finding that holds for every family is given once, and any other says which device it is for.
  const findings = new Map<string, { diagnostic: Diagnostic; devices: string[] }>();
  for (const [index, app] of apps.entries()) {
    // A launch sees for itself which classes and methods the app has by the time that it needs them.
    const guesses =
      options.purpose === "check" ? [...checkClasses(context, app), ...checkScenes(context, app)] : [];
    for (const diagnostic of [...checkInterfaceFiles(context, bundles[index], app), ...guesses]) {
      const key = JSON.stringify(diagnostic);
      const devices = [...(findings.get(key)?.devices ?? []), judged[index] === "ipad" ? "iPad" : "iPhone"];
      findings.set(key, { diagnostic, devices });
    }
  }
  const image = plans["macho-parser"].path.split("/").at(-1);
  for (const { diagnostic, devices } of findings.values()) {
    const where = devices.length < judged.length ? ` This applies to ${devices[0]} only.` : "";
    context.report({ ...diagnostic, image, cause: `${diagnostic.cause}${where}`, deferred: true });
  }
  return { app: apps[0] };
}

/** Plans nothing for a plain program, a library, an extension, or an app of a system without `UIApplicationMain`. */
export function planApp(context: LifecycleContext): LifecyclePlan {
  const { bundle, library } = context.options;
  if (bundle === undefined || library !== undefined || /\.appex$/i.test(bundle)) return {};
  const { platform } = context.plans["macho-parser"].file;
  if (platform === "macCatalyst" || !["iOS", "tvOS"].includes(baseSystem(platform))) return {};
  try {
    return planBundle(context, bundle);
  } catch (error) {
    if (!isPlistError(error)) throw error;
    context.report({
      code: "malformed",
      severity: "error",
      message: `Info.plist cannot be read: ${error.message}`,
    });
    return {};
  }
}
