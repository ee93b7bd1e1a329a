import type { SystemLibrary } from "@premain/phase/guest";

/** UIKit, with the parts of Core Animation and Core Graphics that it is built on. */
export const uikit: SystemLibrary = {
  name: "UIKit",
  // macOS has `Versions/A` in its paths, so a Mac program that links Core Graphics does not get UIKit's classes.
  installNames: ["UIKit", "QuartzCore", "CoreGraphics"].map(
    (name) => `/System/Library/Frameworks/${name}.framework/${name}`,
  ),
  dependencies: ["Foundation"],
  load: async () => (await import("./model/index.ts")).uikitModel,
};
