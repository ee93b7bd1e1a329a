import {
  type Address,
  bool,
  type ClassModel,
  cgRect,
  cgSize,
  foundation,
  type Guest,
  type GuestTask,
  type HostFunction,
  id,
  immediately,
  long,
  type Methods,
  method,
  none,
  objcRuntime,
  type Size,
  sizeT,
} from "@premain/phase/guest";
import { animatedSetters, keyedAccessors } from "../support/accessors.ts";
import { ask, constant, isKind } from "../support/messages.ts";
import { decodeItems, modelClass } from "../support/model-class.ts";
import { objectList } from "../support/object-list.ts";
import {
  copied,
  each,
  flag,
  integer,
  onChange,
  type Property,
  type PropertyTable,
  properties,
  readOnly,
  real,
  retained,
  single,
} from "../support/properties.ts";

/** A control that has a size of its own, which it takes when it is made with none. */
export function naturalSize(className: string, size: Size): Methods {
  return {
    "-initWithFrame:": method([cgRect], id, (guest, self, frame) => {
      const sized =
        frame.size.width === 0 && frame.size.height === 0 ? { origin: frame.origin, size } : frame;
      return objcRuntime(guest).sendSuper(self, className, "initWithFrame:", [cgRect], id, sized);
    }),
    "-sizeThatFits:": method([cgSize], cgSize, () => size),
    "-intrinsicContentSize": constant(cgSize, size),
  };
}

function clamp(guest: Guest, self: Address, kept: Property<number>, least: number, most: number): GuestTask {
  return immediately(() => kept.set(guest, self, Math.max(least, Math.min(most, kept(guest, self)))));
}

/** A value that is kept between two limits. They come first in the table, so a nib sets them first. */
function range(declare: typeof real, most: number, keys: readonly string[]): PropertyTable {
  const { minimumValue, maximumValue, value } = properties({
    minimumValue: declare(0, keys[0]),
    maximumValue: declare(most, keys[1]),
    value: declare(0, "UIValue"),
  });
  const keepInRange = (guest: Guest, self: Address): GuestTask =>
    clamp(guest, self, value, minimumValue(guest, self), maximumValue(guest, self));
  return properties({
    minimumValue: onChange(minimumValue, keepInRange),
    maximumValue: onChange(maximumValue, keepInRange),
    value: onChange(value, keepInRange),
  });
}

const toggle = properties({
  isOn: flag(false, "UISwitchOn"),
  preferredStyle: integer(),
  ...each("onTintColor thumbTintColor onImage offImage", retained()),
});
const slider = {
  ...range(single, 1, ["UIMinValue", "UIMaxValue"]),
  ...properties({
    isContinuous: flag(true),
    ...each(
      "minimumValueImage maximumValueImage minimumTrackTintColor maximumTrackTintColor thumbTintColor",
      retained(),
    ),
  }),
};
const { progress: fraction } = properties({ progress: single(0, "UIProgress") });
const progress = properties({
  progress: onChange(fraction, (guest, self) => clamp(guest, self, fraction, 0, 1)),
  progressViewStyle: integer(0, "UIProgressViewStyle"),
  ...each("progressTintColor trackTintColor progressImage trackImage observedProgress", retained()),
});
const activity = properties({
  isAnimating: readOnly(flag(false, "UIAnimating")),
  activityIndicatorViewStyle: integer(0, "UIActivityIndicatorViewStyle"),
  hidesWhenStopped: flag(true, "UIHidesWhenStopped"),
  color: retained("UIColor"),
});
const refresh = properties({ isRefreshing: readOnly(flag()), attributedTitle: retained() });

const initWithStyle = (style: Property<number>): HostFunction =>
  method([long], id, (guest, self, given) => {
    style.set(guest, self, given);
    return ask(guest, self, "init");
  });
const turns = (state: Property<boolean>, on: boolean): HostFunction =>
  method([], none, (guest, self) => state.set(guest, self, on));

const segments = objectList();
const segment = properties({ info: retained("UISegmentInfo") });

function segmentAt(guest: Guest, self: Address, index: number, className: string): Address {
  const found = segments(guest, self)[index] ?? 0;
  return isKind(guest, found, className) ? found : 0;
}

/** Titles may repeat, so the list is rebuilt and not edited by member. */
function splice(guest: Guest, self: Address, index: number, count: number, ...added: Address[]): void {
  const filled = added.map((item) => item || foundation(guest).fromPlain(null));
  segments.replace(guest, self, segments(guest, self).toSpliced(index, count, ...filled));
}

const uiSegmentedControl = modelClass("UISegmentedControl", "UIControl", {
  properties: properties({
    selectedSegmentIndex: integer(-1, "UISelectedSegmentIndex"),
    segmentedControlStyle: integer(),
    selectedSegmentTintColor: retained(),
    ...each("isMomentary apportionsSegmentWidthsByContent", flag()),
  }),
  *decode(guest, self, coder) {
    for (const archived of yield* decodeItems(guest, coder, "UISegments"))
      splice(guest, self, segments(guest, self).length, 0, segment.info(guest, archived));
  },
  methods: () => ({
    "-initWithItems:": method([id], id, function* (guest, self, items) {
      segments.replace(guest, self, yield* foundation(guest).itemsOf(items));
      return yield* ask(guest, self, "init");
    }),
    "-numberOfSegments": method([], sizeT, (guest, self) => segments(guest, self).length),
    "-titleForSegmentAtIndex:": method([sizeT], id, (guest, self, index) =>
      segmentAt(guest, self, index, "NSString"),
    ),
    "-imageForSegmentAtIndex:": method([sizeT], id, (guest, self, index) =>
      segmentAt(guest, self, index, "UIImage"),
    ),
    ...each(
      "-setTitle:forSegmentAtIndex: -setImage:forSegmentAtIndex:",
      method([id, sizeT], none, (guest, self, item, index) => splice(guest, self, index, 1, item)),
    ),
    ...each(
      "-insertSegmentWithTitle:atIndex:animated: -insertSegmentWithImage:atIndex:animated:",
      method([id, sizeT, bool], none, (guest, self, item, index) => splice(guest, self, index, 0, item)),
    ),
    "-removeSegmentAtIndex:animated:": method([sizeT, bool], none, (guest, self, index) =>
      splice(guest, self, index, 1),
    ),
    "-removeAllSegments": method([], none, (guest, self) => segments.replace(guest, self, [])),
    ...keyedAccessors("isEnabledForSegmentAtIndex:", flag(true)),
    ...keyedAccessors("widthForSegmentAtIndex:", real()),
    ...keyedAccessors("titleTextAttributesForState:", copied()),
    ...keyedAccessors("backgroundImageForState:barMetrics:", retained()),
    ...keyedAccessors("dividerImageForLeftSegmentState:rightSegmentState:barMetrics:", retained()),
  }),
});

export const valueControlClasses: readonly ClassModel[] = [
  uiSegmentedControl,
  modelClass("UISegment", "UIImageView", { properties: segment }),
  modelClass("UISwitch", "UIControl", {
    properties: toggle,
    methods: () => ({
      ...naturalSize("UISwitch", { width: 51, height: 31 }),
      ...animatedSetters(toggle, "isOn"),
    }),
  }),
  modelClass("UISlider", "UIControl", {
    properties: slider,
    methods: () => ({
      ...animatedSetters(slider, "value"),
      ...keyedAccessors("thumbImageForState:", retained(), true),
      ...keyedAccessors("minimumTrackImageForState:", retained(), true),
      ...keyedAccessors("maximumTrackImageForState:", retained(), true),
    }),
  }),
  modelClass("UIStepper", "UIControl", {
    properties: {
      ...range(real, 100, ["UIMinimumValue", "UIMaximumValue"]),
      ...properties({ stepValue: real(1), wraps: flag(), ...each("isContinuous autorepeat", flag(true)) }),
    },
    methods: () => ({
      ...naturalSize("UIStepper", { width: 94, height: 32 }),
      ...keyedAccessors("backgroundImageForState:", retained(), true),
      ...keyedAccessors("incrementImageForState:", retained(), true),
      ...keyedAccessors("decrementImageForState:", retained(), true),
      ...keyedAccessors("dividerImageForLeftSegmentState:rightSegmentState:", retained()),
    }),
  }),
  modelClass("UIPageControl", "UIControl", {
    properties: properties({
      numberOfPages: integer(0, "UINumberOfPages"),
      currentPage: integer(0, "UICurrentPage"),
      ...each("hidesForSinglePage defersCurrentPageDisplay", flag()),
      ...each("pageIndicatorTintColor currentPageIndicatorTintColor", retained()),
    }),
  }),
  modelClass("UIProgressView", "UIView", {
    properties: progress,
    methods: () => ({
      "-initWithProgressViewStyle:": initWithStyle(progress.progressViewStyle),
      ...animatedSetters(progress, "progress"),
    }),
  }),
  modelClass("UIActivityIndicatorView", "UIView", {
    properties: activity,
    methods: () => ({
      ...naturalSize("UIActivityIndicatorView", { width: 20, height: 20 }),
      "-initWithActivityIndicatorStyle:": initWithStyle(activity.activityIndicatorViewStyle),
      "-startAnimating": turns(activity.isAnimating, true),
      "-stopAnimating": turns(activity.isAnimating, false),
    }),
  }),
  modelClass("UIRefreshControl", "UIControl", {
    properties: refresh,
    methods: () => ({
      "-beginRefreshing": turns(refresh.isRefreshing, true),
      "-endRefreshing": turns(refresh.isRefreshing, false),
    }),
  }),
];
