import {
  arrayAt,
  type BundleReader,
  type PlistDictionary,
  readBundle,
  stringAt,
  valueAt,
} from "@premain/app-bundle/plist";
import {
  type AppPlan,
  baseSystem,
  type Platform,
  type SceneConfiguration,
  type Version,
  version,
} from "@premain/phase";

/** As it is spelled after the `~` of a device-specific key or resource. */
export type DeviceFamily = "iphone" | "ipad" | "appletv";

export const APPLICATION_ROLE = "UIWindowSceneSessionRoleApplication";
export const CONFIGURATION_METHOD = "application:configurationForConnectingSceneSession:options:";
export const SCENES_INTRODUCED: Version = version(13);
export const SCENES_REQUIRED: Version = version(27);

/** The families that an app is built for. A launch uses the first. */
export function deviceFamilies(
  files: BundleReader,
  bundle: string | undefined,
  platform: Platform,
): DeviceFamily[] {
  if (baseSystem(platform) === "tvOS") return ["appletv"];
  const listed = bundle === undefined ? [] : [valueAt(readBundle(files, bundle).info, "UIDeviceFamily")];
  const numbers = listed.flat().map(Number);
  if (!numbers.includes(2)) return ["iphone"];
  return numbers.includes(1) ? ["iphone", "ipad"] : ["ipad"];
}

/** Xcode leaves an empty string where a setting is cleared. */
function nameAt(dictionary: Parameters<typeof stringAt>[0], key: string): string | undefined {
  return stringAt(dictionary, key) || undefined;
}

function sceneConfigurations(info: PlistDictionary): SceneConfiguration[] | undefined {
  if (!info.has("UIApplicationSceneManifest")) return undefined;
  const byRole = valueAt(info, "UIApplicationSceneManifest", "UISceneConfigurations");
  return [...(byRole instanceof Map ? byRole.keys() : [])].flatMap((role) =>
    arrayAt(byRole, role).map((entry) => ({
      role,
      name: nameAt(entry, "UISceneConfigurationName"),
      sceneClass: nameAt(entry, "UISceneClassName"),
      delegateClass: nameAt(entry, "UISceneDelegateClassName"),
      storyboard: nameAt(entry, "UISceneStoryboardFile"),
    })),
  );
}

export function readAppPlan(info: PlistDictionary): AppPlan {
  return {
    principalClass: nameAt(info, "NSPrincipalClass"),
    mainStoryboard: nameAt(info, "UIMainStoryboardFile"),
    mainNib: nameAt(info, "NSMainNibFile"),
    scenes: sceneConfigurations(info),
  };
}
