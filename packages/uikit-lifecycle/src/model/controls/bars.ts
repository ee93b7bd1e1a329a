import {
  type Address,
  bool,
  type ClassModel,
  cgSize,
  foundation,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  none,
} from "@premain/phase/guest";
import { device } from "../application/device.ts";
import { keyedAccessors } from "../support/accessors.ts";
import { tell } from "../support/messages.ts";
import { decodeItems, modelClass } from "../support/model-class.ts";
import { type ObjectList, objectList } from "../support/object-list.ts";
import {
  copied,
  each,
  flag,
  integer,
  made,
  type PropertyTable,
  properties,
  real,
  retained,
  storedObject,
  weak,
} from "../support/properties.ts";

export const barItems: ObjectList = objectList();

const bar = properties({
  delegate: weak(),
  isTranslucent: flag(true),
  barStyle: integer(0, "UIBarStyle"),
  barTintColor: retained("UIBarTintColor"),
  shadowImage: retained(),
  ...each("compactAppearance scrollEdgeAppearance compactScrollEdgeAppearance", copied()),
});

export const isTranslucent: (guest: Guest, self: Address) => boolean = bar.isTranslucent;

function* setItems(guest: Guest, self: Address, items: Address): GuestTask {
  barItems.replace(guest, self, yield* foundation(guest).itemsOf(items));
}

/** A bar holds its items and makes no views for them, apart from the custom ones that the app supplies. */
function barClass(
  name: string,
  height: "navigationBarHeight" | "tabBarHeight",
  own: PropertyTable,
  methods: () => Methods = () => ({}),
): ClassModel {
  return modelClass(name, "UIView", {
    properties: { ...bar, ...properties({ standardAppearance: made(`${name}Appearance`) }), ...own },
    *decode(guest, self, coder) {
      barItems.replace(guest, self, yield* decodeItems(guest, coder, "UIItems"));
    },
    methods: () => ({
      "-items": barItems.getter,
      "-setItems:": method([id], none, setItems),
      "-setItems:animated:": method([id, bool], none, setItems),
      "-sizeThatFits:": method([cgSize], cgSize, (guest, _self, { width }) => ({
        width: width || device(guest).screen.width,
        height: device(guest)[height],
      })),
      ...methods(),
    }),
  });
}

const topItem = (guest: Guest, self: Address): Address => barItems(guest, self).at(-1) ?? 0;

const uiNavigationBar = barClass(
  "UINavigationBar",
  "navigationBarHeight",
  properties({
    prefersLargeTitles: flag(false, "UIPrefersLargeTitles"),
    ...each("titleTextAttributes largeTitleTextAttributes", copied()),
    ...each("backIndicatorImage backIndicatorTransitionMaskImage", retained()),
  }),
  () => ({
    "-topItem": method([], id, topItem),
    "-backItem": method([], id, (guest, self) => barItems(guest, self).at(-2) ?? 0),
    "-pushNavigationItem:animated:": method([id, bool], none, (guest, self, item) =>
      barItems.insert(guest, self, item),
    ),
    "-layoutSubviews": method([], none, (guest, self) =>
      tell(guest, self, "addSubview:", storedObject(guest, topItem(guest, self), "titleView")),
    ),
    ...keyedAccessors("backgroundImageForBarMetrics:", retained()),
    ...keyedAccessors("backgroundImageForBarPosition:barMetrics:", retained()),
    ...keyedAccessors("titleVerticalPositionAdjustmentForBarMetrics:", real()),
  }),
);

const uiToolbar = barClass("UIToolbar", "tabBarHeight", {}, () => ({
  ...keyedAccessors("backgroundImageForToolbarPosition:barMetrics:", retained()),
  ...keyedAccessors("shadowImageForToolbarPosition:", retained()),
}));

const uiTabBar = barClass(
  "UITabBar",
  "tabBarHeight",
  properties({
    selectedItem: weak(),
    itemPositioning: integer(),
    ...each("itemWidth itemSpacing", real()),
    ...each(
      "backgroundImage selectionIndicatorImage selectedImageTintColor unselectedItemTintColor",
      retained(),
    ),
  }),
);

export const barClasses: readonly ClassModel[] = [uiNavigationBar, uiToolbar, uiTabBar];
