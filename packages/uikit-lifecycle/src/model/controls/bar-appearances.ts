import { type ClassModel, id, long, method } from "@premain/phase/guest";
import { uiOffset, ZERO_POINT } from "../graphics/geometry.ts";
import { noEffect } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import {
  copied,
  copyProperties,
  each,
  integer,
  made,
  properties,
  readOnly,
  retained,
  value,
} from "../support/properties.ts";

const offset = value(uiOffset, ZERO_POINT);
const stateAppearances = properties(
  each("normal selected highlighted disabled focused", readOnly(made("UIBarItemStateAppearance"))),
);

export const barAppearanceClasses: readonly ClassModel[] = [
  modelClass("UIBarAppearance", "NSObject", {
    copies: "value",
    properties: properties({
      ...each("backgroundColor backgroundImage backgroundEffect shadowColor shadowImage", retained()),
      backgroundImageContentMode: integer(),
    }),
    methods: () => ({
      "-initWithBarAppearance:": method([id], id, (guest, self, other) => {
        copyProperties(guest, other, self);
        return self;
      }),
      ...each(
        "-configureWithDefaultBackground -configureWithOpaqueBackground -configureWithTransparentBackground",
        noEffect(),
      ),
    }),
  }),
  modelClass("UINavigationBarAppearance", "UIBarAppearance", {
    properties: properties({
      ...each("titleTextAttributes largeTitleTextAttributes", copied()),
      ...each(
        "buttonAppearance doneButtonAppearance backButtonAppearance",
        made("UIBarButtonItemAppearance"),
      ),
      titlePositionAdjustment: offset,
    }),
    methods: () => ({ "-setBackIndicatorImage:transitionMaskImage:": noEffect(id, id) }),
  }),
  modelClass("UIToolbarAppearance", "UIBarAppearance", {
    properties: properties(each("buttonAppearance doneButtonAppearance", made("UIBarButtonItemAppearance"))),
  }),
  modelClass("UITabBarAppearance", "UIBarAppearance", {
    properties: properties(
      each(
        "stackedLayoutAppearance inlineLayoutAppearance compactInlineLayoutAppearance",
        made("UITabBarItemAppearance"),
      ),
    ),
  }),
  ...["UIBarButtonItemAppearance", "UITabBarItemAppearance"].map((name) =>
    modelClass(name, "NSObject", {
      copies: "value",
      properties: stateAppearances,
      methods: () => ({ "-initWithStyle:": method([long], id, (_guest, self) => self) }),
    }),
  ),
  modelClass("UIBarItemStateAppearance", "NSObject", {
    properties: properties({
      ...each("titleTextAttributes badgeTextAttributes", copied()),
      ...each("iconColor badgeBackgroundColor backgroundImage", retained()),
      titlePositionAdjustment: offset,
    }),
  }),
];
