// The system's libraries, and the OS versions that have them. From the availability in Apple's documentation.
// A version that is too late here would fail an app that launches, so a library in doubt gets none.
import { baseSystem, type Platform, parseVersion, type VersionRange } from "@premain/phase";

/** Names by the first version that has them, for each system. Under "0" are those that every version has. */
type Introductions = Readonly<Record<string, string>>;

const FRAMEWORKS: Readonly<Partial<Record<Platform, Introductions>>> = {
  iOS: {
    0: `AVFAudio AVFoundation Accelerate Accounts AdSupport AddressBook AddressBookUI AssetsLibrary AudioToolbox
      CFNetwork CoreAudio CoreBluetooth CoreData CoreFoundation CoreGraphics CoreImage CoreLocation CoreMIDI
      CoreMedia CoreMotion CoreServices CoreTelephony CoreText CoreVideo EventKit EventKitUI ExternalAccessory
      Foundation GLKit GameController GameKit IOKit IOSurface ImageIO JavaScriptCore MapKit MediaPlayer
      MediaToolbox MessageUI MobileCoreServices MultipeerConnectivity OSLog OpenAL OpenGLES PassKit QuartzCore
      QuickLook SafariServices Security Social SpriteKit StoreKit SystemConfiguration UIKit VideoToolbox iAd`,
    8: "AVKit CloudKit HealthKit HomeKit LocalAuthentication Metal NetworkExtension NotificationCenter Photos PhotosUI PushKit SceneKit WebKit",
    9: "Contacts ContactsUI CoreSpotlight GameplayKit MetalKit MetalPerformanceShaders ModelIO ReplayKit WatchConnectivity",
    10: "CallKit Intents IntentsUI Messages Speech UserNotifications UserNotificationsUI",
    11: "ARKit CoreML CoreNFC DeviceCheck FileProvider PDFKit Vision",
    12: "AuthenticationServices CarPlay NaturalLanguage Network",
    13: "BackgroundTasks Combine CoreHaptics CryptoKit LinkPresentation MetricKit PencilKit RealityKit SoundAnalysis SwiftUI VisionKit",
    14: "AppClip AppTrackingTransparency NearbyInteraction UniformTypeIdentifiers WidgetKit",
    14.3: "AdServices",
    15: "CoreLocationUI FamilyControls GroupActivities MusicKit ShazamKit",
    16: "ActivityKit AppIntents Charts CoreTransferable RoomPlan WeatherKit",
    17: "SwiftData TipKit",
    17.4: "AdAttributionKit MarketplaceKit",
    18: "AccessorySetupKit SwiftUICore",
    26: "AlarmKit FoundationModels",
  },
  macOS: {
    0: `AGL AppKit ApplicationServices AudioUnit Carbon Cocoa CoreWLAN DiskArbitration Hypervisor IOBluetooth
      Kerberos LDAP OpenCL OpenDirectory OpenGL Quartz ScriptingBridge ServiceManagement`,
    10.13: "CoreML Vision",
    10.14: "NaturalLanguage Network UserNotifications",
    10.15: "AuthenticationServices Combine CryptoKit SwiftUI",
    11: "AppTrackingTransparency UniformTypeIdentifiers Virtualization WidgetKit",
    12.3: "ScreenCaptureKit",
    13: "AppIntents Charts",
    14: "SwiftData TipKit",
    15: "SwiftUICore",
    26: "FoundationModels",
  },
  tvOS: { 13: "Combine CryptoKit SwiftUI" },
  watchOS: { 0: "ClockKit WatchKit", 6: "Combine CryptoKit SwiftUI" },
};

const SWIFT_5 = `ARKit AVFoundation Accelerate AppKit AssetsLibrary CallKit CloudKit Contacts Core CoreAudio CoreData
  CoreFoundation CoreGraphics CoreImage CoreLocation CoreMIDI CoreMedia Darwin DataDetection Dispatch FileProvider
  Foundation GLKit GameplayKit HomeKit IOKit Intents MapKit MediaPlayer Metal MetalKit ModelIO NaturalLanguage Network
  OSLog ObjectiveC OpenCL Photos QuartzCore SafariServices SceneKit SpriteKit SwiftOnoneSupport UIKit
  UniformTypeIdentifiers Vision WatchKit WebKit XPC os simd`;

const SWIFT_ON_IOS: Introductions = {
  12.2: SWIFT_5,
  15: "_Concurrency",
  16: "Distributed RegexBuilder _StringProcessing",
  17: "Observation",
  18: "Synchronization",
  26: "CompatibilitySpan",
};

/** `/usr/lib/swift/libswift<name>.dylib`. */
const SWIFT: Readonly<Partial<Record<Platform, Introductions>>> = {
  iOS: SWIFT_ON_IOS,
  tvOS: SWIFT_ON_IOS,
  macOS: {
    "10.14.4": SWIFT_5,
    12: "_Concurrency",
    13: SWIFT_ON_IOS[16],
    14: "Observation",
    15: "Synchronization",
    26: "CompatibilitySpan",
  },
  watchOS: { 5.2: SWIFT_5, 8: "_Concurrency", 9: SWIFT_ON_IOS[16], 10: "Observation", 11: "Synchronization" },
};

/** `/usr/lib/lib<name>.dylib`. */
const LIBRARIES = `System System.B archive archive.2 bsm bsm.0 bz2 bz2.1.0 c c++ c++.1 c++abi charset charset.1
  compression curl curl.4 dl edit edit.3 expat expat.1 ffi iconv iconv.2 icucore icucore.A lzma lzma.5 m ncurses
  ncurses.5.4 network objc objc.A pcap pcap.A pthread resolv resolv.9 sandbox sandbox.1 sqlite3 sqlite3.0 stdc++.6
  tidy tidy.A xml2 xml2.2 xslt xslt.1 z z.1`;

const REMOVED_FROM_MACOS: Readonly<Record<string, string>> = { Python: "12.3" };

const FRAMEWORK_PATH =
  /^\/System(?:\/iOSSupport\/System)?\/Library\/Frameworks\/([^/]+)\.framework\/(?:Versions\/[^/]+\/)?\1$/;
const SWIFT_PATH = /^\/usr\/lib\/swift\/libswift([^/]+)\.dylib$/;
const LIBRARY_PATH = /^\/usr\/lib\/lib([^/]+)\.dylib$/;

export function isSystemPath(path: string): boolean {
  return path.startsWith("/usr/lib/") || path.startsWith("/System/");
}

/** The Swift runtime and its overlays, of which each release brings more. XCTest's comes with Xcode. */
export function isSwiftRuntime(path: string): boolean {
  return SWIFT_PATH.test(path) && !path.includes("XCTest");
}

/** Where Xcode mounts its tools on a device, or has them on a Mac. */
export function isDeveloperPath(path: string): boolean {
  return /^(\/System)?\/Developer\/|\.platform\/Developer\//.test(path);
}

/** The OS versions that have a system library, or `undefined` for one that is not known. */
export function availability(path: string, platform: Platform): Partial<VersionRange> | undefined {
  const system = baseSystem(platform);
  const framework = FRAMEWORK_PATH.exec(path)?.[1];
  if (framework !== undefined) {
    const removedIn =
      system === "macOS" &&
      Object.hasOwn(REMOVED_FROM_MACOS, framework) &&
      parseVersion(REMOVED_FROM_MACOS[framework]);
    return removedIn ? { newest: removedIn - 1 } : lookUp(FRAMEWORKS, system, framework);
  }
  const swift = SWIFT_PATH.exec(path)?.[1];
  if (swift !== undefined) return lookUp(SWIFT, system, swift);
  return lists(LIBRARIES, LIBRARY_PATH.exec(path)?.[1]) ? {} : undefined;
}

function lookUp(table: typeof FRAMEWORKS, system: Platform, name: string): Partial<VersionRange> | undefined {
  const since = (introductions: Introductions = {}): string | undefined =>
    Object.keys(introductions).find((first) => lists(introductions[first], name));
  const first = since(table[system]);
  if (first !== undefined) return { oldest: parseVersion(first) };
  return Object.values(table).some((other) => since(other) !== undefined) ? {} : undefined;
}

function lists(names: string, name: string | undefined): boolean {
  return name !== undefined && names.includes(name) && names.split(/\s+/).includes(name);
}
