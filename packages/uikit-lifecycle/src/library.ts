import type { SystemLibrary } from "@premain/phase/guest";

// macOS has `Versions/A` in its paths, so a Mac program that links Core Graphics does not get UIKit's classes.
const framework = (name: string): string => `/System/Library/Frameworks/${name}.framework/${name}`;

/** UIKit, with the parts of Core Animation and Core Graphics that it is built on. */
export const uikit: SystemLibrary = {
  name: "UIKit",
  installNames: ["UIKit", "QuartzCore", "CoreGraphics"].map(framework),
  dependencies: ["Foundation"],
  load: async () => (await import("./model/index.ts")).uikitModel,
};

/** The location manager, which many apps make as they launch. */
export const coreLocation: SystemLibrary = {
  name: "CoreLocation",
  installNames: [framework("CoreLocation")],
  dependencies: ["Foundation"],
  load: async () => (await import("./model/core-location/index.ts")).coreLocationModel,
};
