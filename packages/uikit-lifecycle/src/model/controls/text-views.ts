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
  nsRange,
  objcRuntime,
  type Size,
} from "@premain/phase/guest";
import { device } from "../application/device.ts";
import { edgeInsets } from "../graphics/geometry.ts";
import { measureText } from "../resources/text.ts";
import { color } from "../resources/ui-color.ts";
import { systemFont } from "../resources/ui-font.ts";
import { animatedSetters, keyedAccessors } from "../support/accessors.ts";
import {
  ask,
  callOptional,
  constant,
  create,
  noEffect,
  notify,
  send,
  tellValue,
} from "../support/messages.ts";
import { modelClass, plainSubclasses } from "../support/model-class.ts";
import {
  copied,
  each,
  flag,
  integer,
  lazy,
  made,
  onChange,
  properties,
  readOnly,
  real,
  retained,
  value,
  weak,
} from "../support/properties.ts";
import { boundsOf, createView, subviewOfClass } from "../views/view-state.ts";

const NATURAL_ALIGNMENT = 4;
const plain = properties({ text: copied("UIText"), attributedText: copied("UIAttributedText") });

/** `text` and `attributedText` are two views of one string. */
const textContent = properties({
  text: onChange(plain.text, (guest, self) => immediately(() => plain.attributedText.set(guest, self, 0))),
  attributedText: onChange(plain.attributedText, function* (guest, self) {
    plain.text.set(guest, self, yield* ask(guest, plain.attributedText(guest, self), "string"));
  }),
  font: systemFont(17, "UIFont"),
  textColor: color("label", "UITextColor"),
  textAlignment: integer(NATURAL_ALIGNMENT, "UITextAlignment"),
  adjustsFontForContentSizeCategory: flag(),
});

const attributedTextGetter = method([], id, function* (guest, self) {
  const shown = plain.text(guest, self);
  return (
    plain.attributedText(guest, self) ||
    (shown && (yield* create(guest, "NSAttributedString", "initWithString:", shown)))
  );
});

const shrinking = properties({
  adjustsFontSizeToFitWidth: flag(false, "UIAdjustsFontSizeToFit"),
  minimumFontSize: real(0, "UIMinimumFontSize"),
});

const label = properties({
  numberOfLines: integer(1, "UINumberOfLines"),
  lineBreakMode: integer(4, "UILineBreakMode"),
  preferredMaxLayoutWidth: real(0, "UIPreferredMaxLayoutWidth"),
  minimumScaleFactor: real(0, "UIMinimumScaleFactor"),
  baselineAdjustment: integer(0, "UIBaselineAdjustment"),
  shadowOffset: value(cgSize, { width: 0, height: -1 }, "UIShadowOffset"),
  isEnabled: flag(true),
  lineBreakStrategy: integer(),
  ...each("isUserInteractionEnabled isHighlighted allowsDefaultTighteningForTruncation", flag()),
  ...each("shadowColor highlightedTextColor", retained()),
});

function* measure(guest: Guest, self: Address, width: number, lines: number): GuestTask<Size> {
  return yield* measureText(guest, plain.text(guest, self), yield* ask(guest, self, "font"), width, lines);
}

const uiLabel = modelClass("UILabel", "UIView", {
  properties: { ...textContent, ...shrinking, ...label },
  methods: () => ({
    "-attributedText": attributedTextGetter,
    "-sizeThatFits:": method([cgSize], cgSize, (guest, self, { width }) =>
      measure(guest, self, width, label.numberOfLines(guest, self)),
    ),
    "-intrinsicContentSize": method([], cgSize, (guest, self) =>
      measure(guest, self, label.preferredMaxLayoutWidth(guest, self), label.numberOfLines(guest, self)),
    ),
    "-textRectForBounds:limitedToNumberOfLines:": method(
      [cgRect, long],
      cgRect,
      function* (guest, self, { origin, size }, lines) {
        return { origin, size: yield* measure(guest, self, size.width, lines) };
      },
    ),
    "-drawRect:": method([cgRect], none, (guest, self) =>
      tellValue(guest, self, "drawTextInRect:", cgRect, boundsOf(guest, self)),
    ),
    "-drawTextInRect:": noEffect(cgRect),
  }),
});

/** `UITextInputTraits`, and what else every editable view has. */
const input = properties({
  delegate: weak(),
  keyboardType: integer(0, "UIKeyboardType"),
  returnKeyType: integer(0, "UIReturnKeyType"),
  isSecureTextEntry: flag(false, "UISecureTextEntry"),
  autocapitalizationType: integer(2, "UIAutocapitalizationType"),
  ...each(
    "autocorrectionType spellCheckingType smartQuotesType smartDashesType smartInsertDeleteType keyboardAppearance",
    integer(),
  ),
  ...each("enablesReturnKeyAutomatically allowsEditingTextAttributes clearsOnInsertion", flag()),
  ...each("inputView inputAccessoryView", retained()),
  ...each("textContentType typingAttributes", copied()),
});

/** Editing begins and ends with the first responder. No keyboard is shown. `prefix` begins the delegate's selectors. */
function editingMethods(className: string, prefix: string): Methods {
  const change = (selector: string, step: "Begin" | "End"): HostFunction =>
    method([], bool, function* (guest, self) {
      const wasFirst = yield* send(guest, self, "isFirstResponder", [], bool);
      if (wasFirst === (step === "Begin")) return true;
      const delegate = input.delegate(guest, self);
      if (
        (yield* callOptional(guest, delegate, `${prefix}Should${step}Editing:`, [id], bool, self)) === false
      )
        return false;
      if (!(yield* objcRuntime(guest).sendSuper(self, className, selector, [], bool))) return false;
      yield* notify(guest, delegate, `${prefix}Did${step}Editing:`, self);
      if (className !== "UISearchBar")
        yield* foundation(guest).post(`${className}TextDid${step}EditingNotification`, self);
      return true;
    });
  return {
    "-canBecomeFirstResponder": constant(bool, true),
    "-becomeFirstResponder": change("becomeFirstResponder", "Begin"),
    "-resignFirstResponder": change("resignFirstResponder", "End"),
    "-isEditing": method([], bool, (guest, self) => send(guest, self, "isFirstResponder", [], bool)),
    "-text": method([], id, (guest, self) => plain.text(guest, self) || foundation(guest).constantString("")),
  };
}

const uiTextField = modelClass("UITextField", "UIControl", {
  properties: {
    ...textContent,
    ...shrinking,
    ...input,
    ...properties({
      placeholder: copied("UIPlaceholder"),
      borderStyle: integer(0, "UIBorderStyle"),
      clearButtonMode: integer(0, "UIClearButtonMode"),
      clearsOnBeginEditing: flag(),
      ...each("attributedPlaceholder defaultTextAttributes", copied()),
      ...each("leftView rightView background disabledBackground", retained()),
      ...each("leftViewMode rightViewMode", integer()),
    }),
  },
  methods: () => ({ ...editingMethods("UITextField", "textField"), "-attributedText": attributedTextGetter }),
});

const uiTextView = modelClass("UITextView", "UIScrollView", {
  properties: {
    ...textContent,
    ...input,
    ...properties({
      isEditable: flag(true, "UIEditable"),
      isSelectable: flag(true),
      dataDetectorTypes: integer(),
      selectedRange: value(nsRange, { location: 0, length: 0 }),
      textContainerInset: value(edgeInsets, { top: 8, left: 0, bottom: 8, right: 0 }),
      linkTextAttributes: copied(),
      textContainer: readOnly(made("NSTextContainer")),
    }),
  },
  methods: () => ({
    ...editingMethods("UITextView", "textView"),
    "-attributedText": attributedTextGetter,
    "-sizeThatFits:": method([cgSize], cgSize, (guest, self, { width }) => measure(guest, self, width, 0)),
    "-scrollRangeToVisible:": noEffect(nsRange),
  }),
});

const search = properties({
  text: plain.text,
  placeholder: copied("UIPlaceholder"),
  scopeButtonTitles: copied("UIScopeButtonTitles"),
  prompt: copied(),
  isTranslucent: flag(true),
  searchTextField: readOnly(lazy(subviewOfClass("UISearchTextField"))),
  ...each("showsCancelButton showsBookmarkButton showsSearchResultsButton showsScopeBar", flag()),
  ...each("barStyle searchBarStyle selectedScopeButtonIndex", integer()),
  ...each("barTintColor backgroundImage scopeBarBackgroundImage", retained()),
});

const uiSearchBar = modelClass("UISearchBar", "UIView", {
  properties: { ...input, ...search },
  methods: () => ({
    ...editingMethods("UISearchBar", "searchBar"),
    ...animatedSetters(search, "showsCancelButton"),
    ...keyedAccessors("imageForSearchBarIcon:state:", retained()),
    ...keyedAccessors("searchFieldBackgroundImageForState:", retained()),
    ...keyedAccessors("backgroundImageForBarPosition:barMetrics:", retained()),
    "-sizeThatFits:": method([cgSize], cgSize, (guest, _self, { width }) => ({
      width: width || device(guest).screen.width,
      height: 56,
    })),
  }),
});

const searching = properties({
  searchResultsController: readOnly(retained()),
  searchBar: readOnly(lazy((guest) => createView(guest, "UISearchBar"))),
  isActive: flag(),
  ...each("searchResultsUpdater delegate", weak()),
  ...each(
    "dimsBackgroundDuringPresentation obscuresBackgroundDuringPresentation hidesNavigationBarDuringPresentation automaticallyShowsCancelButton",
    flag(true),
  ),
});

export const textViewClasses: readonly ClassModel[] = [
  uiLabel,
  uiTextField,
  uiTextView,
  uiSearchBar,
  ...plainSubclasses("UITextField", "UISearchTextField"),
  modelClass("NSTextContainer", "NSObject", {
    properties: properties({
      lineFragmentPadding: real(5),
      ...each("maximumNumberOfLines lineBreakMode", integer()),
    }),
  }),
  modelClass("UISearchController", "UIViewController", {
    properties: searching,
    methods: () => ({
      "-initWithSearchResultsController:": method([id], id, (guest, self, results) => {
        searching.searchResultsController.set(guest, self, results);
        return ask(guest, self, "initWithNibName:bundle:", 0, 0);
      }),
    }),
  }),
];
