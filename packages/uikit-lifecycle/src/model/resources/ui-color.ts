import {
  type Address,
  type Arguments,
  block,
  blocks,
  bool,
  type ClassModel,
  type CTypes,
  double,
  foundation,
  type Guest,
  type GuestTask,
  type HostFunction,
  id,
  immediately,
  type Methods,
  method,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { deviceTraits } from "../application/ui-device.ts";
import { type Components, componentsOf, sameColor, withComponents } from "../graphics/cg-color.ts";
import { isKind, newObject, noEffect, replaceSelf, shared } from "../support/messages.ts";
import { decodeValue, modelClass } from "../support/model-class.ts";
import { type Declaration, each, lazy, properties, readOnly } from "../support/properties.ts";
import { bundleOf, namedColor } from "./named-assets.ts";

const hex = (rgb: number, alpha = 1): Components => [
  ...[16, 8, 0].map((shift) => ((rgb >> shift) & 0xff) / 255),
  alpha,
];

/** The system's colours have their light-mode values. */
const NAMED_COLORS: Readonly<Record<string, Components>> = {
  black: [0, 1],
  darkGray: [1 / 3, 1],
  lightGray: [2 / 3, 1],
  white: [1, 1],
  gray: [0.5, 1],
  clear: [0, 0],
  red: [1, 0, 0, 1],
  green: [0, 1, 0, 1],
  blue: [0, 0, 1, 1],
  cyan: [0, 1, 1, 1],
  yellow: [1, 1, 0, 1],
  magenta: [1, 0, 1, 1],
  orange: [1, 0.5, 0, 1],
  purple: [0.5, 0, 0.5, 1],
  brown: [0.6, 0.4, 0.2, 1],
  lightText: [1, 0.6],
  darkText: [0, 1],
  systemRed: hex(0xff3b30),
  systemOrange: hex(0xff9500),
  systemYellow: hex(0xffcc00),
  systemGreen: hex(0x34c759),
  systemMint: hex(0x00c7be),
  systemTeal: hex(0x30b0c7),
  systemCyan: hex(0x32ade6),
  systemBlue: hex(0x007aff),
  systemIndigo: hex(0x5856d6),
  systemPurple: hex(0xaf52de),
  systemPink: hex(0xff2d55),
  systemBrown: hex(0xa2845e),
  systemGray: hex(0x8e8e93),
  systemGray2: hex(0xaeaeb2),
  systemGray3: hex(0xc7c7cc),
  systemGray4: hex(0xd1d1d6),
  systemGray5: hex(0xe5e5ea),
  systemGray6: hex(0xf2f2f7),
  tint: hex(0x007aff),
  link: hex(0x007aff),
  label: [0, 1],
  secondaryLabel: hex(0x3c3c43, 0.6),
  tertiaryLabel: hex(0x3c3c43, 0.3),
  quaternaryLabel: hex(0x3c3c43, 0.18),
  placeholderText: hex(0x3c3c43, 0.3),
  separator: hex(0x3c3c43, 0.29),
  opaqueSeparator: hex(0xc6c6c8),
  systemBackground: [1, 1],
  secondarySystemBackground: hex(0xf2f2f7),
  tertiarySystemBackground: hex(0xffffff),
  systemGroupedBackground: hex(0xf2f2f7),
  secondarySystemGroupedBackground: hex(0xffffff),
  tertiarySystemGroupedBackground: hex(0xf2f2f7),
  groupTableViewBackground: hex(0xf2f2f7),
  systemFill: hex(0x787880, 0.2),
  secondarySystemFill: hex(0x787880, 0.16),
  tertiarySystemFill: hex(0x767680, 0.12),
  quaternarySystemFill: hex(0x747480, 0.08),
};

const newColor = (guest: Guest, components: Components): Address =>
  withComponents(guest, newObject(guest, "UIColor"), components);

export function systemColor(guest: Guest, name: string): Address {
  return shared(guest, `color ${name}`, () => newColor(guest, NAMED_COLORS[name]));
}

/** A property that starts as one of the system's colours. */
export function color(name: string, nibKey?: string): Declaration<Address> {
  return lazy((guest) => immediately(() => systemColor(guest, name)), nibKey);
}

function asRgb(components: Components): Components {
  return components.length === 2 ? [components[0], components[0], ...components] : components;
}

function fromHsb(hue: number, saturation: number, brightness: number, alpha: number): Components {
  const channel = (offset: number): number => {
    const sector = (offset + hue * 6) % 6;
    return brightness * (1 - saturation * Math.max(0, Math.min(sector, 4 - sector, 1)));
  };
  return [channel(5), channel(3), channel(1), alpha];
}

/** From linear Display P3 to linear sRGB. */
const P3_TO_SRGB = [
  [1.22494018, -0.22494018, 0],
  [-0.04205695, 1.04205695, 0],
  [-0.01963755, -0.07863605, 1.0982736],
];

/** Gives extended sRGB. Both spaces have sRGB's transfer curve, which is mirrored below zero. */
function fromDisplayP3(red: number, green: number, blue: number, alpha: number): Components {
  const decode = (level: number): number =>
    level < 0 ? -decode(-level) : level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4;
  const encode = (light: number): number =>
    light < 0 ? -encode(-light) : light <= 0.0031308 ? light * 12.92 : 1.055 * light ** (1 / 2.4) - 0.055;
  const linear = [red, green, blue].map(decode);
  const mix = (row: number[]): number => row.reduce((sum, weight, index) => sum + weight * linear[index], 0);
  return [...P3_TO_SRGB.map(mix).map(encode), alpha];
}

function asHsb(components: Components): Components {
  const [red, green, blue, alpha] = asRgb(components);
  const brightness = Math.max(red, green, blue);
  const range = brightness - Math.min(red, green, blue);
  const sector =
    brightness === red
      ? (green - blue) / range
      : brightness === green
        ? 2 + (blue - red) / range
        : 4 + (red - green) / range;
  return [
    range === 0 ? 0 : ((sector + 6) % 6) / 6,
    brightness === 0 ? 0 : range / brightness,
    brightness,
    alpha,
  ];
}

/** `+colorWith…` and `-initWith…`. */
function makers<const P extends CTypes>(
  ending: string,
  parameters: P,
  components: (guest: Guest, ...args: Arguments<P>) => Components,
): Methods {
  return {
    [`+colorWith${ending}`]: method(parameters, id, (guest, _cls, ...args) =>
      newColor(guest, components(guest, ...args)),
    ),
    [`-initWith${ending}`]: method(parameters, id, (guest, self, ...args) =>
      withComponents(guest, self, components(guest, ...args)),
    ),
  };
}

/** A method that writes components through pointers, any of which may be null. */
function reader(count: number, convert: (components: Components) => Components): HostFunction {
  return method(
    Array.from({ length: count }, () => ptr),
    bool,
    (guest, self, ...destinations) => {
      const values = convert(componentsOf(guest, self));
      for (const [index, destination] of destinations.entries()) {
        if (destination !== 0) guest.memory.store(double, destination, values[index]);
      }
      return true;
    },
  );
}

function* loadNamed(guest: Guest, _cls: Address, name: Address, bundle: Address = 0): GuestTask<Address> {
  const components = namedColor(guest, yield* bundleOf(guest, bundle), yield* foundation(guest).textOf(name));
  return components ? newColor(guest, components) : 0;
}

const resolve = (guest: Guest, provider: Address): GuestTask<Address> =>
  blocks(guest).invoke(provider, [id], id, deviceTraits(guest));
const four = [double, double, double, double] as const;

export const uiColor: ClassModel = modelClass("UIColor", "NSObject", {
  copies: "self",
  properties: properties({
    CGColor: readOnly(
      lazy((guest, self) =>
        immediately(() => withComponents(guest, newObject(guest, "CGColor"), componentsOf(guest, self))),
      ),
    ),
  }),
  *decode(guest, self, coder) {
    // A named or a system colour is archived with its components too.
    const white = yield* decodeValue(guest, coder, "UIWhite", double);
    const components = white === undefined ? [] : [white];
    for (const key of white === undefined ? ["UIRed", "UIGreen", "UIBlue", "UIAlpha"] : ["UIAlpha"])
      components.push((yield* decodeValue(guest, coder, key, double)) ?? 0);
    withComponents(guest, self, components);
  },
  methods: () => ({
    ...Object.fromEntries(
      Object.keys(NAMED_COLORS).map((name) => [
        `+${name}Color`,
        method([], id, (guest) => systemColor(guest, name)),
      ]),
    ),
    ...makers("White:alpha:", [double, double], (_guest, ...components) => components),
    ...makers("Red:green:blue:alpha:", four, (_guest, ...components) => components),
    ...makers("DisplayP3Red:green:blue:alpha:", four, (_guest, ...components) =>
      fromDisplayP3(...components),
    ),
    ...makers("Hue:saturation:brightness:alpha:", four, (_guest, ...components) => fromHsb(...components)),
    ...makers("CGColor:", [id], componentsOf),
    // A pattern has no components, and reads as opaque black.
    ...makers("PatternImage:", [id], () => NAMED_COLORS.black),
    "+colorNamed:": method([id], id, loadNamed),
    "+colorNamed:inBundle:compatibleWithTraitCollection:": method([id, id, id], id, loadNamed),
    "+colorWithDynamicProvider:": method([block], id, (guest, _cls, provider) => resolve(guest, provider)),
    "-initWithDynamicProvider:": method([block], id, function* (guest, self, provider) {
      return yield* replaceSelf(guest, self, yield* resolve(guest, provider));
    }),
    "-resolvedColorWithTraitCollection:": method([id], id, (_guest, self) => self),
    "-colorWithAlphaComponent:": method([double], id, (guest, self, alpha) =>
      newColor(guest, componentsOf(guest, self).with(-1, alpha)),
    ),
    "-getRed:green:blue:alpha:": reader(4, asRgb),
    "-getHue:saturation:brightness:alpha:": reader(4, asHsb),
    "-getWhite:alpha:": reader(2, (components) => {
      const [red, green, blue, alpha] = components;
      return components.length === 2 ? components : [0.299 * red + 0.587 * green + 0.114 * blue, alpha];
    }),
    "-isEqual:": method(
      [id],
      bool,
      (guest, self, other) => isKind(guest, other, "UIColor") && sameColor(guest, self, other),
    ),
    "-hash": method(
      [],
      sizeT,
      (guest, self) => Math.round(Math.abs(componentsOf(guest, self)[0]) * 255) || 0,
    ),
    ...each("-set -setFill -setStroke", noEffect()),
  }),
});
