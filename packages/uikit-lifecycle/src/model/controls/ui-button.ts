import {
  type Address,
  type ClassModel,
  cgSize,
  foundation,
  type Guest,
  type GuestTask,
  id,
  long,
  type Methods,
  method,
  none,
  type Size,
  sizeT,
} from "@premain/phase/guest";
import { edgeInsets, ZERO_INSETS, ZERO_POINT } from "../graphics/geometry.ts";
import { measureText } from "../resources/text.ts";
import { image } from "../resources/ui-image.ts";
import { keyedAccessors, keyedSlot } from "../support/accessors.ts";
import { ask, send, tell } from "../support/messages.ts";
import { decodeObject, modelClass, plainSubclasses } from "../support/model-class.ts";
import {
  copied,
  each,
  flag,
  integer,
  lazy,
  onChange,
  properties,
  readOnly,
  retained,
  setStoredObject,
  value,
} from "../support/properties.ts";
import { boundsOf, createView, place, subviewOfClass } from "../views/view-state.ts";
import { stateOf } from "./ui-control.ts";

const button = properties({
  menu: copied(),
  buttonType: readOnly(integer(0, "UIButtonType")),
  titleLabel: readOnly(lazy(subviewOfClass("UIButtonLabel"))),
  imageView: readOnly(lazy(subviewOfClass("UIImageView"))),
  contentEdgeInsets: value(edgeInsets, ZERO_INSETS, "UIContentEdgeInsets"),
  ...each("titleEdgeInsets imageEdgeInsets", value(edgeInsets, ZERO_INSETS)),
  ...each("adjustsImageWhenHighlighted adjustsImageWhenDisabled", flag(true)),
  ...each("showsTouchWhenHighlighted reversesTitleShadowWhenHighlighted isPointerInteractionEnabled", flag()),
});

/** What a button has for each state. A nib holds them in a `UIButtonContent`. */
const content = properties({
  title: copied("UITitle"),
  attributedTitle: copied("UIAttributedTitle"),
  titleColor: retained("UITitleColor"),
  titleShadowColor: retained("UIShadowColor"),
  image: retained("UIImage"),
  backgroundImage: retained("UIBackgroundImage"),
});

function current(guest: Guest, self: Address, name: string): GuestTask<Address> {
  return send(guest, self, `${name}ForState:`, [sizeT], id, stateOf(guest, self));
}

function* currentText(guest: Guest, self: Address): GuestTask<Address> {
  return (
    (yield* ask(guest, yield* current(guest, self, "attributedTitle"), "string")) ||
    (yield* current(guest, self, "title"))
  );
}

/** The parts take the content of the present state, and fill the button. */
function* refresh(guest: Guest, self: Address): GuestTask {
  const parts = [
    ["titleLabel", "setText:", yield* currentText(guest, self)],
    ["imageView", "setImage:", yield* current(guest, self, "image")],
  ] as const;
  for (const [name, setter, shown] of parts) {
    const part = shown === 0 ? button[name](guest, self) : yield* ask(guest, self, name);
    yield* tell(guest, part, setter, shown);
    yield* place(guest, part, { origin: ZERO_POINT, size: boundsOf(guest, self).size });
  }
}

function* naturalSize(guest: Guest, self: Address): GuestTask<Size> {
  const text = yield* measureText(
    guest,
    yield* currentText(guest, self),
    yield* ask(guest, yield* ask(guest, self, "titleLabel"), "font"),
  );
  const icon = image.size(guest, yield* current(guest, self, "image"));
  const background = image.size(guest, yield* current(guest, self, "backgroundImage"));
  const { top, left, bottom, right } = button.contentEdgeInsets(guest, self);
  return {
    width: Math.max(background.width, text.width + icon.width + left + right),
    height: Math.max(background.height, Math.max(text.height, icon.height) + top + bottom),
  };
}

function* decode(guest: Guest, self: Address, coder: Address): GuestTask {
  for (const [state, archived] of yield* foundation(guest).entriesOf(
    yield* decodeObject(guest, coder, "UIButtonStatefulContent"),
  )) {
    const key = yield* foundation(guest).numberOf(state);
    for (const [name, property] of Object.entries(content))
      setStoredObject(guest, self, keyedSlot(name, key), property(guest, archived));
  }
  const typeface = yield* decodeObject(guest, coder, "UIFont");
  if (typeface !== 0) yield* tell(guest, yield* ask(guest, self, "titleLabel"), "setFont:", typeface);
  yield* refresh(guest, self);
}

export const buttonClasses: readonly ClassModel[] = [
  modelClass("UIButton", "UIControl", {
    properties: button,
    decode,
    methods: () => ({
      ...Object.assign(
        {},
        ...Object.entries(content).map(
          ([name, declared]): Methods => ({
            ...keyedAccessors(`${name}ForState:`, onChange(declared, refresh), true),
            [`-current${name[0].toUpperCase()}${name.slice(1)}`]: method([], id, (guest, self) =>
              current(guest, self, name),
            ),
          }),
        ),
      ),
      "+buttonWithType:": method([long], id, function* (guest, cls, type) {
        const created = yield* createView(guest, cls);
        button.buttonType.set(guest, created, type);
        return created;
      }),
      "-setFont:": method([id], none, function* (guest, self, typeface) {
        yield* tell(guest, yield* ask(guest, self, "titleLabel"), "setFont:", typeface);
      }),
      "-layoutSubviews": method([], none, refresh),
      "-intrinsicContentSize": method([], cgSize, naturalSize),
      "-sizeThatFits:": method([cgSize], cgSize, naturalSize),
    }),
  }),
  modelClass("UIButtonContent", "NSObject", { properties: content }),
  ...plainSubclasses("UIButton", "UIRoundedRectButton"),
  ...plainSubclasses("UILabel", "UIButtonLabel"),
];
