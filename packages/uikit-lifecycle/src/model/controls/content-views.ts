import {
  type Address,
  assume,
  bool,
  type ClassModel,
  cgPoint,
  cgRect,
  cgSize,
  type Guest,
  type GuestTask,
  id,
  long,
  method,
  none,
  type Point,
  type Size,
} from "@premain/phase/guest";
import {
  addInsets,
  edgeInsets,
  type Insets,
  maxX,
  maxY,
  minX,
  minY,
  samePoint,
  ZERO_INSETS,
  ZERO_POINT,
  ZERO_SIZE,
} from "../graphics/geometry.ts";
import { standardGuide } from "../layout/view-layout.ts";
import { layer } from "../quartz/layer-tree.ts";
import { image } from "../resources/ui-image.ts";
import { animatedSetters } from "../support/accessors.ts";
import { ask, constant, newObject, noEffect, notify, send, tellValue } from "../support/messages.ts";
import { modelClass, plainSubclasses } from "../support/model-class.ts";
import {
  copied,
  each,
  flag,
  integer,
  lazy,
  made,
  type Properties,
  properties,
  readOnly,
  real,
  retained,
  value,
  weak,
} from "../support/properties.ts";
import { safeAreaInsets } from "../views/view-geometry.ts";
import { Autoresizing, boundsOf, layerOf, place, subviewOfClass, view } from "../views/view-state.ts";

const NEVER_ADJUSTS = 2;

const imageView = properties({
  image: retained("UIImage"),
  highlightedImage: retained("UIHighlightedImage"),
  isAnimating: readOnly(flag()),
  animationDuration: real(),
  animationRepeatCount: integer(),
  ...each("isUserInteractionEnabled isHighlighted", flag()),
  ...each("animationImages highlightedAnimationImages preferredSymbolConfiguration", copied()),
});

function* initWithImages(
  guest: Guest,
  self: Address,
  shown: Address,
  highlighted: Address = 0,
): GuestTask<Address> {
  yield* send(guest, self, "initWithFrame:", [cgRect], id, {
    origin: ZERO_POINT,
    size: image.size(guest, shown),
  });
  imageView.image.set(guest, self, shown);
  imageView.highlightedImage.set(guest, self, highlighted);
  return self;
}

const imageSize = (guest: Guest, self: Address): Size => image.size(guest, imageView.image(guest, self));

const uiImageView = modelClass("UIImageView", "UIView", {
  properties: imageView,
  methods: () => ({
    "-initWithImage:": method([id], id, initWithImages),
    "-initWithImage:highlightedImage:": method([id, id], id, initWithImages),
    "-sizeThatFits:": method([cgSize], cgSize, imageSize),
    "-intrinsicContentSize": method([], cgSize, imageSize),
    "-startAnimating": method([], none, (guest, self) => imageView.isAnimating.set(guest, self, true)),
    "-stopAnimating": method([], none, (guest, self) => imageView.isAnimating.set(guest, self, false)),
  }),
});

export const scroll: Properties<{
  delegate: Address;
  contentSize: Size;
  contentInset: Insets;
  contentInsetAdjustmentBehavior: number;
  isPagingEnabled: boolean;
  isScrollEnabled: boolean;
  alwaysBounceVertical: boolean;
  zoomScale: number;
  decelerationRate: number;
  refreshControl: Address;
  panGestureRecognizer: Address;
}> = properties({
  delegate: weak(),
  contentSize: value(cgSize, ZERO_SIZE, "UIContentSize"),
  contentInset: value(edgeInsets, ZERO_INSETS, "UIContentInset"),
  contentInsetAdjustmentBehavior: integer(0, "UIScrollViewContentInsetAdjustmentBehavior"),
  isPagingEnabled: flag(false, "UIPagingEnabled"),
  isScrollEnabled: flag(true, "!UIScrollDisabled"),
  alwaysBounceVertical: flag(false, "UIAlwaysBounceVertical"),
  zoomScale: real(1),
  decelerationRate: real(0.998),
  refreshControl: retained(),
  panGestureRecognizer: readOnly(made("UIPanGestureRecognizer")),
  ...each("contentLayoutGuide frameLayoutGuide", standardGuide),
  ...each("minimumZoomScale maximumZoomScale", real(1)),
  ...each(
    "scrollIndicatorInsets verticalScrollIndicatorInsets horizontalScrollIndicatorInsets",
    value(edgeInsets, ZERO_INSETS),
  ),
  ...each(
    "bounces bouncesZoom showsHorizontalScrollIndicator showsVerticalScrollIndicator scrollsToTop delaysContentTouches canCancelContentTouches automaticallyAdjustsScrollIndicatorInsets",
    flag(true),
  ),
  ...each("alwaysBounceHorizontal isDirectionalLockEnabled", flag()),
  ...each("indicatorStyle keyboardDismissMode", integer()),
});
const applied = properties({ appliedTopInset: real() });

function adjustedInset(guest: Guest, self: Address): Insets {
  const adjusts = scroll.contentInsetAdjustmentBehavior(guest, self) !== NEVER_ADJUSTS;
  return addInsets(scroll.contentInset(guest, self), adjusts ? safeAreaInsets(guest, self) : {});
}

function* setOffset(guest: Guest, self: Address, origin: Point): GuestTask {
  const bounds = boundsOf(guest, self);
  if (samePoint(bounds.origin, origin)) return;
  yield* tellValue(guest, self, "setBounds:", cgRect, { origin, size: bounds.size });
  yield* notify(guest, scroll.delegate(guest, self), "scrollViewDidScroll:", self);
}

/** A list that is at its top stays there, just below the bars, when its inset changes. */
export function keepBelowBars(guest: Guest, self: Address): void {
  const { origin, size } = boundsOf(guest, self);
  const { top } = adjustedInset(guest, self);
  if (origin.y === 0 - applied.appliedTopInset(guest, self))
    layer.bounds.set(guest, layerOf(guest, self), { origin: { x: origin.x, y: 0 - top }, size });
  applied.appliedTopInset.set(guest, self, top);
}

const uiScrollView = modelClass("UIScrollView", "UIView", {
  properties: scroll,
  methods: () => ({
    "-contentOffset": method([], cgPoint, (guest, self) => boundsOf(guest, self).origin),
    "-setContentOffset:": method([cgPoint], none, setOffset),
    "-setContentOffset:animated:": method([cgPoint, bool], none, setOffset),
    "-scrollRectToVisible:animated:": method([cgRect, bool], none, (guest, self, target) => {
      const { origin, size } = boundsOf(guest, self);
      const nearest = (offset: number, length: number, start: number, end: number): number =>
        Math.min(start, Math.max(offset, end - length));
      return setOffset(guest, self, {
        x: nearest(origin.x, size.width, minX(target), maxX(target)),
        y: nearest(origin.y, size.height, minY(target), maxY(target)),
      });
    }),
    "-adjustedContentInset": method([], edgeInsets, adjustedInset),
    ...animatedSetters(scroll, "zoomScale"),
    ...each("-isDragging -isDecelerating -isTracking -isZooming", constant(bool, false)),
    "-flashScrollIndicators": noEffect(),
  }),
});

/** Makes a content view, which always fills the view that it belongs to. */
export function contentViewOfClass(className: string): (guest: Guest, self: Address) => GuestTask<Address> {
  return function* (guest, self) {
    const content = yield* subviewOfClass(className)(guest, self);
    view.autoresizingMask.set(guest, content, Autoresizing.fill);
    yield* place(guest, content, { origin: ZERO_POINT, size: boundsOf(guest, self).size });
    return content;
  };
}

const effectView = properties({
  effect: copied("UIVisualEffectViewEffect"),
  contentView: readOnly(
    lazy(contentViewOfClass("_UIVisualEffectContentView"), "UIVisualEffectViewContentView"),
  ),
});

const web = properties({
  delegate: weak(),
  request: readOnly(retained()),
  scrollView: readOnly(lazy(contentViewOfClass("UIScrollView"))),
  scalesPageToFit: flag(false, "UIScalesPageToFit"),
  dataDetectorTypes: integer(),
  ...each("allowsInlineMediaPlayback suppressesIncrementalRendering", flag()),
  ...each("mediaPlaybackRequiresUserAction keyboardDisplayRequiresUserAction", flag(true)),
});

function startLoading(guest: Guest): void {
  assume(guest, "A UIWebView's page is taken to be still loading: its delegate hears nothing.");
}

export const contentViewClasses: readonly ClassModel[] = [
  uiImageView,
  uiScrollView,
  modelClass("UIVisualEffectView", "UIView", {
    properties: effectView,
    methods: () => ({
      "-initWithEffect:": method([id], id, (guest, self, effect) => {
        effectView.effect.set(guest, self, effect);
        return ask(guest, self, "init");
      }),
    }),
  }),
  ...plainSubclasses("UIView", "_UIVisualEffectContentView"),
  modelClass("UIVisualEffect", "NSObject", {
    copies: "self",
    properties: properties({ style: readOnly(integer(0, "UIBlurEffectStyle")) }),
  }),
  modelClass("UIBlurEffect", "UIVisualEffect", {
    methods: () => ({ "+effectWithStyle:": method([long], id, newObject) }),
  }),
  modelClass("UIVibrancyEffect", "UIVisualEffect", {
    methods: () => ({ "+effectForBlurEffect:": method([id], id, newObject) }),
  }),
  modelClass("UIWebView", "UIView", {
    properties: web,
    methods: () => ({
      "-loadRequest:": method([id], none, (guest, self, request) => {
        web.request.set(guest, self, request);
        startLoading(guest);
      }),
      "-loadHTMLString:baseURL:": method([id, id], none, startLoading),
      ...each("-stopLoading -reload", noEffect()),
      ...each("-canGoBack -canGoForward", constant(bool, false)),
    }),
  }),
];
