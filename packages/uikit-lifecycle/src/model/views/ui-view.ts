import {
  type Address,
  bool,
  type ClassModel,
  type CType,
  cgRect,
  double,
  type Guest,
  type GuestTask,
  id,
  long,
  type Methods,
  method,
  none,
  objcClass,
  objcRuntime,
} from "@premain/phase/guest";
import { traitCollectionGetter } from "../application/ui-device.ts";
import { directionalInsets, edgeInsets, ZERO_RECT } from "../graphics/geometry.ts";
import { install, layoutGuides } from "../layout/constraint-state.ts";
import { viewLayoutMethods } from "../layout/view-layout.ts";
import { layer, setBounds } from "../quartz/layer-tree.ts";
import { systemColor } from "../resources/ui-color.ts";
import { ask, classFor, constant, create, noEffect, send } from "../support/messages.ts";
import { decodeItems, decodeValue, modelClass } from "../support/model-class.ts";
import {
  copied,
  each,
  flag,
  integer,
  onChange,
  type Property,
  properties,
  real,
  retained,
  storedObject,
  value,
} from "../support/properties.ts";
import { animationMethods } from "./animations.ts";
import { appearanceMethods } from "./appearance-proxy.ts";
import { viewUpdateMethods } from "./frame-commit.ts";
import { gestureMethods } from "./gesture-recognizers.ts";
import { hierarchyMethods, insertSubview } from "./hierarchy.ts";
import { viewGeometryMethods } from "./view-geometry.ts";
import { adoptLayer, layerOf, lineage, place, view, viewLinks } from "./view-state.ts";

const CONTENT_MODE_REDRAW = 3;
const margins = { top: 8, left: 8, bottom: 8, right: 8 };

const appearance = properties({
  backgroundColor: onChange(retained("UIBackgroundColor"), function* (guest, self) {
    const color = yield* ask(guest, storedObject(guest, self, "backgroundColor"), "CGColor");
    layer.backgroundColor.set(guest, layerOf(guest, self), color);
  }),
  tintColor: retained("UITintColor"),
  contentMode: integer(0, "UIContentMode"),
  isOpaque: flag(true, "UIOpaque"),
  clearsContextBeforeDrawing: flag(true, "UIClearsContextBeforeDrawing"),
  isUserInteractionEnabled: flag(true, "!UIUserInteractionDisabled"),
  isMultipleTouchEnabled: flag(false, "UIMultipleTouchEnabled"),
  semanticContentAttribute: integer(0, "UIViewSemanticContentAttribute"),
  layoutMargins: value(edgeInsets, margins),
  directionalLayoutMargins: value(directionalInsets, margins),
  insetsLayoutMarginsFromSafeArea: flag(true),
  contentScaleFactor: real(1),
  ...each("tintAdjustmentMode overrideUserInterfaceStyle", integer()),
  ...each("isExclusiveTouch preservesSuperviewLayoutMargins showsLargeContentViewer", flag()),
  ...each("restorationIdentifier motionEffects", copied()),
  maskView: retained(),
});

function* makeLayer(guest: Guest, self: Address): GuestTask<Address> {
  const layerClass = yield* ask(guest, objcRuntime(guest).classOf(self), "layerClass");
  if (layerClass === classFor(guest, "CALayer")) return layerOf(guest, self);
  return adoptLayer(guest, self, yield* create(guest, layerClass));
}

function* decode(guest: Guest, self: Address, coder: Address): GuestTask {
  const backing = yield* makeLayer(guest, self);
  setBounds(guest, backing, (yield* decodeValue(guest, coder, "UIBounds", cgRect)) ?? ZERO_RECT);
  const restore = function* <T>(property: Property<T>, key: string): GuestTask {
    property.set(guest, backing, (yield* decodeValue(guest, coder, key, property.type)) ?? property.initial);
  };
  yield* restore(layer.position, "UICenter");
  yield* restore(layer.opacity, "UIAlpha");
  yield* restore(layer.isHidden, "UIHidden");
  yield* restore(layer.masksToBounds, "UIClipsToBounds");
  for (const child of yield* decodeItems(guest, coder, "UISubviews"))
    yield* insertSubview(guest, self, child);
  layoutGuides.replace(guest, self, yield* decodeItems(guest, coder, "UIViewLayoutGuides"));
  for (const constraint of yield* decodeItems(guest, coder, "UIViewAutolayoutConstraints"))
    install(guest, self, constraint);
}

/** A view's name for a property of its layer. */
function layerAlias<T>(getter: string, setter: string, type: CType<T>, property: Property<T>): Methods {
  return {
    [getter]: method([], type, (guest, self) => property(guest, layerOf(guest, self))),
    [setter]: method([type], none, (guest, self, given) => property.set(guest, layerOf(guest, self), given)),
  };
}

export const uiView: ClassModel = modelClass("UIView", "UIResponder", {
  protocols: ["NSCoding", "UIAppearance", "UIAppearanceContainer", "UITraitEnvironment", "CALayerDelegate"],
  properties: { ...view, ...appearance },
  decode,
  methods: () => ({
    "+layerClass": method([], objcClass, (guest) => classFor(guest, "CALayer")),
    "-init": method([], id, (guest, self) => send(guest, self, "initWithFrame:", [cgRect], id, ZERO_RECT)),
    "-initWithFrame:": method([cgRect], id, function* (guest, self, frame) {
      yield* makeLayer(guest, self);
      yield* place(guest, self, frame);
      return self;
    }),
    "-layer": method([], id, layerOf),
    ...layerAlias("-alpha", "-setAlpha:", double, layer.opacity),
    ...layerAlias("-isHidden", "-setHidden:", bool, layer.isHidden),
    ...layerAlias("-clipsToBounds", "-setClipsToBounds:", bool, layer.masksToBounds),
    "-setContentMode:": method([long], none, (guest, self, mode) => {
      appearance.contentMode.set(guest, self, mode);
      layer.needsDisplayOnBoundsChange.set(guest, layerOf(guest, self), mode === CONTENT_MODE_REDRAW);
    }),
    "-tintColor": method(
      [],
      id,
      (guest, self) =>
        lineage(guest, self)
          .map((step) => appearance.tintColor(guest, step))
          .find(Boolean) ?? systemColor(guest, "tint"),
    ),
    "-nextResponder": method(
      [],
      id,
      (guest, self) => viewLinks.owningController(guest, self) || view.superview(guest, self),
    ),
    "-traitCollection": traitCollectionGetter,
    "-effectiveUserInterfaceLayoutDirection": constant(long, 0),
    "+userInterfaceLayoutDirectionForSemanticContentAttribute:": method(
      [long],
      long,
      (_guest, _cls, attribute) => Number(attribute === 4),
    ),
    ...each("-tintColorDidChange -safeAreaInsetsDidChange -layoutMarginsDidChange", noEffect()),
    ...each(
      "-traitCollectionDidChange: -addMotionEffect: -removeMotionEffect: -addInteraction: -removeInteraction:",
      noEffect(id),
    ),
    ...hierarchyMethods(),
    ...viewGeometryMethods(),
    ...viewUpdateMethods(),
    ...viewLayoutMethods(),
    ...gestureMethods(),
    ...animationMethods(),
    ...appearanceMethods(),
  }),
});
