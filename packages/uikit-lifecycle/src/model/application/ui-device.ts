import { baseSystem, formatVersion } from "@premain/phase";
import {
  type Address,
  block,
  bool,
  type ClassModel,
  cgRect,
  cgSize,
  double,
  float,
  foundation,
  type Guest,
  guestProcess,
  type HostFunction,
  id,
  long,
  method,
  none,
  type Size,
} from "@premain/phase/guest";
import { inset, ZERO_INSETS, ZERO_POINT } from "../graphics/geometry.ts";
import {
  ask,
  constant,
  isKind,
  newObject,
  noEffect,
  runBlock,
  shared,
  singleton,
} from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { each, flag, integer, made, properties, readOnly, real } from "../support/properties.ts";
import { device, orientation, screenBounds } from "./device.ts";

const SizeClass = { compact: 1, regular: 2 } as const;
const LIGHT_STYLE = 1;

/** Each starts as "unspecified". */
const traits = properties({
  userInterfaceIdiom: readOnly(integer(-1)),
  horizontalSizeClass: readOnly(integer()),
  verticalSizeClass: readOnly(integer()),
  displayScale: readOnly(real()),
  userInterfaceStyle: readOnly(integer()),
  layoutDirection: readOnly(integer(-1)),
  forceTouchCapability: readOnly(integer()),
});

export function deviceTraits(guest: Guest): Address {
  return shared(guest, "device traits", () => {
    const { family, idiom, scale, isLandscape } = device(guest);
    const collection = newObject(guest, "UITraitCollection");
    const isPhone = family === "iphone";
    traits.userInterfaceIdiom.set(guest, collection, idiom);
    traits.horizontalSizeClass.set(guest, collection, isPhone ? SizeClass.compact : SizeClass.regular);
    traits.verticalSizeClass.set(
      guest,
      collection,
      isPhone && isLandscape ? SizeClass.compact : SizeClass.regular,
    );
    traits.displayScale.set(guest, collection, scale);
    traits.userInterfaceStyle.set(guest, collection, LIGHT_STYLE);
    traits.layoutDirection.set(guest, collection, 0);
    traits.forceTouchCapability.set(guest, collection, 1);
    return collection;
  });
}

export const traitCollectionGetter: HostFunction = method([], id, deviceTraits);
export const mainScreenGetter: HostFunction = singleton("UIScreen");
export const contentSizeCategoryGetter: HostFunction = method([], id, (guest) =>
  foundation(guest).constantString("UICTContentSizeCategoryL"),
);

function containsTraits(guest: Guest, self: Address, other: Address): boolean {
  return Object.values(traits).every((trait) =>
    [trait.initial, trait(guest, self)].includes(trait(guest, other)),
  );
}

const uiTraitCollection = modelClass("UITraitCollection", "NSObject", {
  copies: "self",
  properties: traits,
  methods: () => ({
    "+currentTraitCollection": traitCollectionGetter,
    ...Object.fromEntries(
      Object.entries(traits).map(([name, trait]) => [
        `+traitCollectionWith${name[0].toUpperCase()}${name.slice(1)}:`,
        method([trait.type], id, (guest, cls, given) => {
          const collection = newObject(guest, cls);
          trait.set(guest, collection, given);
          return collection;
        }),
      ]),
    ),
    "+traitCollectionWithTraitsFromCollections:": method([id], id, function* (guest, cls, collections) {
      const merged = newObject(guest, cls);
      for (const source of yield* foundation(guest).itemsOf(collections)) {
        for (const trait of Object.values(traits)) {
          if (trait(guest, source) !== trait.initial) trait.set(guest, merged, trait(guest, source));
        }
      }
      return merged;
    }),
    "-containsTraitsInCollection:": method([id], bool, containsTraits),
    "-isEqual:": method(
      [id],
      bool,
      (guest, self, other) =>
        isKind(guest, other, "UITraitCollection") &&
        containsTraits(guest, self, other) &&
        containsTraits(guest, other, self),
    ),
    "-hash": method([], long, traits.userInterfaceIdiom),
    "-hasDifferentColorAppearanceComparedToTraitCollection:": method(
      [id],
      bool,
      (guest, self, other) =>
        traits.userInterfaceStyle(guest, self) !== traits.userInterfaceStyle(guest, other),
    ),
    "-preferredContentSizeCategory": contentSizeCategoryGetter,
    "-performAsCurrentTraitCollection:": method([block], none, (guest, _self, actions) =>
      runBlock(guest, actions),
    ),
  }),
});

const textGetter = (text: (guest: Guest) => string): HostFunction =>
  method([], id, (guest) => foundation(guest).string(text(guest)));

const deviceProperties = properties({
  isProximityMonitoringEnabled: flag(),
  isBatteryMonitoringEnabled: flag(),
  identifierForVendor: readOnly(made("NSUUID")),
});

const uiDevice = modelClass("UIDevice", "NSObject", {
  properties: deviceProperties,
  methods: () => ({
    "+currentDevice": singleton("UIDevice"),
    ...each(
      "-name -model -localizedModel",
      textGetter((guest) => device(guest).model),
    ),
    "-systemName": textGetter((guest) =>
      device(guest).family === "ipad" ? "iPadOS" : baseSystem(guestProcess(guest).platform),
    ),
    "-systemVersion": textGetter((guest) => formatVersion(guestProcess(guest).os)),
    "-userInterfaceIdiom": method([], long, (guest) => device(guest).idiom),
    "-orientation": method([], long, orientation),
    ...each(
      "-beginGeneratingDeviceOrientationNotifications -endGeneratingDeviceOrientationNotifications -playInputClick",
      noEffect(),
    ),
    ...each("-isMultitaskingSupported -isGeneratingDeviceOrientationNotifications", constant(bool, true)),
    "-proximityState": constant(bool, false),
    // The battery is full, and unknown unless it is being monitored.
    "-batteryLevel": method([], float, (guest, self) =>
      deviceProperties.isBatteryMonitoringEnabled(guest, self) ? 1 : -1,
    ),
    "-batteryState": method([], long, (guest, self) =>
      deviceProperties.isBatteryMonitoringEnabled(guest, self) ? 3 : 0,
    ),
  }),
});

function nativeSize(guest: Guest): Size {
  const { screen, scale, isLandscape } = device(guest);
  const [width, height] = isLandscape ? [screen.height, screen.width] : [screen.width, screen.height];
  return { width: width * scale, height: height * scale };
}

const uiScreen = modelClass("UIScreen", "NSObject", {
  properties: properties({ brightness: real(0.5), wantsSoftwareDimming: flag() }),
  methods: () => ({
    "+mainScreen": mainScreenGetter,
    "+screens": method([], id, function* (guest, cls) {
      return foundation(guest).array([yield* ask(guest, cls, "mainScreen")]);
    }),
    "-bounds": method([], cgRect, screenBounds),
    "-applicationFrame": method([], cgRect, (guest) =>
      inset(screenBounds(guest), { ...ZERO_INSETS, top: device(guest).statusBarHeight }),
    ),
    "-nativeBounds": method([], cgRect, (guest) => ({ origin: ZERO_POINT, size: nativeSize(guest) })),
    ...each(
      "-scale -nativeScale",
      method([], double, (guest) => device(guest).scale),
    ),
    "-currentMode": singleton("UIScreenMode"),
    "-maximumFramesPerSecond": constant(long, 60),
    "-mirroredScreen": constant(id, 0),
    ...each("-coordinateSpace -fixedCoordinateSpace", mainScreenGetter),
    "-isCaptured": constant(bool, false),
    "-traitCollection": traitCollectionGetter,
  }),
});

export const deviceClasses: readonly ClassModel[] = [
  uiDevice,
  uiScreen,
  uiTraitCollection,
  modelClass("UIScreenMode", "NSObject", {
    methods: () => ({ "-size": method([], cgSize, nativeSize), "-pixelAspectRatio": constant(double, 1) }),
  }),
];
