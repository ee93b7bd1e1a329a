// What can be told about Apple's classes and selectors from their names alone.

const FOUNDATION = ["Foundation", "UIKit", "AppKit", "Cocoa"];

/** Public class names, and the frameworks that bring them into a process. The first match decides. */
const PUBLIC_CLASSES: readonly (readonly [RegExp, readonly string[]])[] = [
  [
    /^NS(Application|Window|View|ViewController|Responder|Color|Image|Font|Screen|Workspace|Event|Menu|Alert|Pasteboard|Button|Control|TextField|TextView|BezierPath)$/,
    ["AppKit", "Cocoa"],
  ],
  [/^NS(Managed|Persistent|Fetch|Entity)/, ["CoreData"]],
  [/^NS[A-Z]/, FOUNDATION],
  [/^UI[A-Z]/, ["UIKit"]],
  [/^CA[A-Z]/, ["QuartzCore", "UIKit", "AppKit", "Cocoa"]],
  [/^AS[A-Z][a-z]/, ["AdSupport", "AuthenticationServices"]],
  [/^ATTracking/, ["AppTrackingTransparency"]],
  [/^AV[A-Z]/, ["AVFoundation", "AVFAudio", "AVKit"]],
  [/^BG[A-Z][a-z]/, ["BackgroundTasks"]],
  [/^CB[A-Z][a-z]/, ["CoreBluetooth"]],
  [/^CI[A-Z][a-z]/, ["CoreImage"]],
  [/^CL[A-Z][a-z]/, ["CoreLocation", "MapKit"]],
  [/^CM[A-Z][a-z]/, ["CoreMotion"]],
  [/^CN[A-Z][a-z]/, ["Contacts"]],
  [/^CT[A-Z][a-z]/, ["CoreTelephony"]],
  [/^LAContext$/, ["LocalAuthentication"]],
  [/^MF[A-Z][a-z]/, ["MessageUI"]],
  [/^MK[A-Z][a-z]/, ["MapKit"]],
  [/^MX[A-Z][a-z]/, ["MetricKit"]],
  [/^PH[A-Z][a-z]/, ["Photos", "PhotosUI"]],
  [/^PK[A-Z][a-z]/, ["PassKit", "PushKit"]],
  [/^SF[A-Z][a-z]/, ["SafariServices"]],
  [/^SK[A-Z]/, ["StoreKit", "SpriteKit"]],
  [/^UN[A-Z][a-z]/, ["UserNotifications"]],
  [/^WK[A-Z]/, ["WebKit", "WatchKit"]],
];

/** The frameworks that may have a class of this name, private or not. Empty when the name is not like Apple's. */
export function frameworksOfClass(name: string): readonly string[] {
  // Programs name the subclasses that they make at run time `UIView_Hooked` or `UIView(Hooked)`.
  const plain = /^_*([A-Za-z0-9]+)$/.exec(name)?.[1] ?? "";
  return PUBLIC_CLASSES.find(([pattern]) => pattern.test(plain))?.[1] ?? [];
}

/** Categories of other vendors carry a prefix, as in `sd_setImageWithURL:`. None of Apple's public selectors has one. */
export function hasVendorPrefix(selector: string): boolean {
  return /^[A-Za-z][A-Za-z0-9]*_+[A-Za-z]/.test(selector);
}

/** The first words of the public methods that Apple's frameworks add to NSObject, in its informal protocols. */
const ADDED_TO_NSOBJECT = new RegExp(
  `^(${[
    "_.*",
    ".*[aA]ccessibility.*|automationElements|setAutomationElements",
    "valueFor(Undefined)?Key(Path)?|setValue|setNilValueForKey|validateValue|accessInstanceVariablesDirectly",
    "mutable(Array|Set|OrderedSet)ValueForKey(Path)?|dictionaryWithValuesForKeys|setValuesForKeysWithDictionary",
    "addObserver|removeObserver|observeValueForKeyPath|(will|did)Change(ValueForKey)?|(setO|o)bservationInfo",
    "automaticallyNotifiesObserversForKey|keyPathsForValuesAffectingValueForKey|setSharedObservers",
    "performSelector(OnMainThread|InBackground)?|cancelPreviousPerformRequestsWithTarget",
    "(classFor|replacementObjectFor)(Coder|Archiver|Keyed(A|Una)rchiver|PortCoder)|classFallbacksForKeyedArchiver",
    "awakeAfterUsingCoder|awakeFromNib|prepareForInterfaceBuilder|version|setVersion|autoContentAccessingProxy",
    "(instanceM|m)ethodSignatureForSelector|forwardInvocation|(debugD|d)escription|attemptRecoveryFromError",
    "className|classCode|classDescription|attributeKeys|to(One|Many)RelationshipKeys|inverseForRelationshipKey",
    "objectSpecifier|(setS|s)criptingProperties|coerceValue|valueAtIndex|valueWith(Name|UniqueID)",
    "is(Not)?EqualTo|is(Less|Greater)Than(OrEqualTo)?|doesContain|is(CaseInsensitive)?Like|scripting[A-Z].*",
    "bind|unbind|exposeBinding|exposedBindings|infoForBinding|valueClassForBinding|optionDescriptionsForBinding",
  ].join("|")})(:|$)`,
);

export function mayBeAddedToNSObject(selector: string): boolean {
  return ADDED_TO_NSOBJECT.test(selector);
}

/** NSObject's methods that only ask the runtime, which a system subclass is taken not to override. */
export const REFLECTION: ReadonlySet<string> = new Set([
  ...["self", "class", "superclass", "zone", "isProxy", "isKindOfClass:", "isMemberOfClass:"],
  ...["respondsToSelector:", "conformsToProtocol:", "methodForSelector:", "methodSignatureForSelector:"],
  ...["performSelector:", "performSelector:withObject:", "performSelector:withObject:withObject:"],
  ...["forwardingTargetForSelector:", "forwardInvocation:", "doesNotRecognizeSelector:"],
  ...["retain", "release", "autorelease", "retainCount", "_tryRetain", "_isDeallocating"],
  ...["allowsWeakReference", "retainWeakReference"],
]);

export const ALLOCATION: ReadonlySet<string> = new Set(["alloc", "allocWithZone:", "new"]);
