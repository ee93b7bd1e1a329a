import { arrayAt, type Bundle, guestReader, readBundle } from "@premain/app-bundle/plist";
import type { Version } from "@premain/phase";
import { type Guest, guestProcess, guestState, loader, type Rect, type Size } from "@premain/phase/guest";
import { type DeviceFamily, deviceFamilies } from "../../plan/app-info.ts";
import { type Insets, ZERO_POINT } from "../graphics/geometry.ts";

export interface Device {
  readonly family: DeviceFamily;
  readonly model: string;
  /** `UIUserInterfaceIdiom`. */
  readonly idiom: number;
  /** In points, as the interface is oriented. */
  readonly screen: Size;
  readonly scale: number;
  readonly safeArea: Insets;
  readonly statusBarHeight: number;
  readonly navigationBarHeight: number;
  readonly tabBarHeight: number;
  readonly isLandscape: boolean;
}

/** An iPhone 15, an iPad of the tenth generation and an Apple TV HD. */
const DEVICES: Record<DeviceFamily, Omit<Device, "family" | "isLandscape">> = {
  iphone: {
    model: "iPhone",
    idiom: 0,
    screen: { width: 393, height: 852 },
    scale: 3,
    safeArea: { top: 59, left: 0, bottom: 34, right: 0 },
    statusBarHeight: 54,
    navigationBarHeight: 44,
    tabBarHeight: 49,
  },
  ipad: {
    model: "iPad",
    idiom: 1,
    screen: { width: 820, height: 1180 },
    scale: 2,
    safeArea: { top: 24, left: 0, bottom: 20, right: 0 },
    statusBarHeight: 24,
    navigationBarHeight: 50,
    tabBarHeight: 50,
  },
  appletv: {
    model: "Apple TV",
    idiom: 2,
    screen: { width: 1920, height: 1080 },
    scale: 1,
    safeArea: { top: 60, left: 80, bottom: 60, right: 80 },
    statusBarHeight: 0,
    navigationBarHeight: 145,
    tabBarHeight: 68,
  },
};

const PHONE_ON_ITS_SIDE = { safeArea: { top: 0, left: 59, bottom: 21, right: 59 }, statusBarHeight: 0 };

const launchFamily = guestState((guest): DeviceFamily[] => {
  const { bundle, platform } = guestProcess(guest);
  return deviceFamilies(guestReader(guest), bundle, platform);
});
const bundles = guestState(() => new Map<string, Bundle>());

/** The bundle in a folder, as this device sees it. By default it is the main bundle. */
export function bundleAt(guest: Guest, path?: string): Bundle {
  const { bundle, executable } = guestProcess(guest);
  const folder = path ?? bundle ?? executable.slice(0, executable.lastIndexOf("/"));
  const found =
    bundles(guest).get(folder) ?? readBundle(guestReader(guest), folder, { device: launchFamily(guest)[0] });
  bundles(guest).set(folder, found);
  return found;
}

/** The one device of the app's first family. It is upright unless the app supports only landscape. */
export const device: (guest: Guest) => Device = guestState((guest): Device => {
  const [family] = launchFamily(guest);
  const upright = { ...DEVICES[family], family, isLandscape: false };
  const orientations = arrayAt(bundleAt(guest).info, "UISupportedInterfaceOrientations");
  const isLandscape =
    orientations.length > 0 && orientations.every((name) => String(name).includes("Landscape"));
  if (!isLandscape || family === "appletv") return upright;
  const screen = { width: upright.screen.height, height: upright.screen.width };
  return { ...upright, ...(family === "iphone" ? PHONE_ON_ITS_SIDE : {}), screen, isLandscape };
});

export function screenBounds(guest: Guest): Rect {
  return { origin: ZERO_POINT, size: device(guest).screen };
}

/** `UIInterfaceOrientation`, and `UIDeviceOrientation`, which has the same numbers. */
export function orientation(guest: Guest): number {
  return device(guest).isLandscape ? 3 : 1;
}

/** Whether both the running system and the SDK that the app was built with are at least this version. */
export function behavesAs(guest: Guest, least: Version): boolean {
  return guestProcess(guest).os >= least && (loader(guest).image(0).file?.sdk ?? 0) >= least;
}
