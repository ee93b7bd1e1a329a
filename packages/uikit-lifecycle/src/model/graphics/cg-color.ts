import {
  type Address,
  bool,
  type ClassModel,
  double,
  type Exports,
  foundation,
  type Guest,
  hostFunction,
  id,
  instanceState,
  int,
  method,
  objcRuntime,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { ask, isKind, newObject, shared } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { integer, properties, readOnly, retained } from "../support/properties.ts";
import { createReference, retainAndRelease } from "./cf-object.ts";

/** White and alpha, or red, green, blue and alpha. */
export type Components = readonly number[];

const colorState = instanceState(() => ({ components: [0, 0] as Components }));
const space = properties({ channels: readOnly(integer(3)) });
const kept = properties({ componentData: retained() });

export function componentsOf(guest: Guest, color: Address): Components {
  return color === 0 ? [0, 0] : colorState(guest, color).components;
}

/** Gives a `CGColor` or a `UIColor` its components. */
export function withComponents(guest: Guest, color: Address, components: Components): Address {
  colorState(guest, color).components = components;
  return color;
}

export function sameColor(guest: Guest, first: Address, second: Address): boolean {
  return componentsOf(guest, first).join() === componentsOf(guest, second).join();
}

function createColor(guest: Guest, components: Components): Address {
  return withComponents(guest, createReference(guest, "CGColor"), components);
}

function colorSpace(guest: Guest, channels: number): Address {
  const object = shared(guest, `color space ${channels}`, () => newObject(guest, "CGColorSpace"));
  space.channels.set(guest, object, channels);
  return object;
}

const fromGray = hostFunction([double, double], id, (guest, ...components) => createColor(guest, components));
const fromRgb = hostFunction([double, double, double, double], id, (guest, ...components) =>
  createColor(guest, components),
);

/** `<CoreGraphics/CGColor.h>` and `CGColorSpace.h`, for grey and RGB. */
export const cgColorH: Exports = {
  ...retainAndRelease("CGColor"),
  ...retainAndRelease("CGColorSpace"),
  CGColorSpaceCreateDeviceRGB: hostFunction([], id, (guest) => colorSpace(guest, 3)),
  CGColorSpaceCreateDeviceGray: hostFunction([], id, (guest) => colorSpace(guest, 1)),
  CGColorSpaceGetNumberOfComponents: hostFunction([id], sizeT, space.channels),
  CGColorSpaceGetModel: hostFunction([id], int, (guest, object) =>
    Number(space.channels(guest, object) === 3),
  ),

  CGColorCreate: hostFunction([id, ptr], id, (guest, object, values) => {
    const length = space.channels(guest, object) + 1;
    return createColor(
      guest,
      Array.from({ length }, (_, index) => guest.memory.load(double, values + 8 * index)),
    );
  }),
  CGColorCreateGenericGray: fromGray,
  CGColorCreateGenericGrayGamma2_2: fromGray,
  CGColorCreateGenericRGB: fromRgb,
  CGColorCreateSRGB: fromRgb,
  CGColorCreateCopy: hostFunction([id], id, (guest, color) => objcRuntime(guest).retain(color)),
  CGColorCreateCopyWithAlpha: hostFunction(
    [id, double],
    id,
    (guest, color, alpha) => color && createColor(guest, componentsOf(guest, color).with(-1, alpha)),
  ),
  CGColorEqualToColor: hostFunction([id, id], bool, sameColor),
  CGColorGetAlpha: hostFunction([id], double, (guest, color) => componentsOf(guest, color).at(-1) ?? 0),
  CGColorGetColorSpace: hostFunction(
    [id],
    id,
    (guest, color) => color && colorSpace(guest, componentsOf(guest, color).length - 1),
  ),
  CGColorGetNumberOfComponents: hostFunction(
    [id],
    sizeT,
    (guest, color) => color && componentsOf(guest, color).length,
  ),
  CGColorGetComponents: hostFunction([id], ptr, function* (guest, color) {
    if (color !== 0 && kept.componentData(guest, color) === 0) {
      const bytes = new Uint8Array(Float64Array.from(componentsOf(guest, color)).buffer);
      kept.componentData.set(guest, color, foundation(guest).data(bytes));
    }
    return yield* ask(guest, kept.componentData(guest, color), "bytes");
  }),
};

export const cgColorClasses: readonly ClassModel[] = [
  modelClass("CGColorSpace", "NSObject"),
  modelClass("CGColor", "NSObject", {
    copies: "self",
    methods: () => ({
      "-isEqual:": method(
        [id],
        bool,
        (guest, self, other) => isKind(guest, other, "CGColor") && sameColor(guest, self, other),
      ),
      "-hash": method([], sizeT, (guest, self) => componentsOf(guest, self).length),
    }),
  }),
];
