import { baseSystem, type Diagnostic, type Platform, type Version, version } from "@premain/phase";

/** The runtime's complaint. `first` and `second` say where the copies are, the one that keeps the name first. */
export function duplicateClassMessage(
  className: string,
  [first, second]: readonly [string, string],
  platform: Platform,
  os: Version,
): string {
  // objc4-940 changed the wording.
  const reworded = os >= (baseSystem(platform) === "macOS" ? version(15, 4) : version(18, 4));
  const consequence = reworded
    ? "This may cause spurious casting failures and mysterious crashes. One of the duplicates must be removed or renamed."
    : "One of the two will be used. Which one is undefined.";
  return `Class ${className} is implemented in both ${first} and ${second}. ${consequence}`;
}

export function swiftCategoryLoad(className: string, category: string, image: string): Diagnostic {
  return {
    code: "swift-category-load",
    severity: "error",
    image,
    message: `Category ${category} on Swift class ${className} has +load method. Swift class extensions and categories on Swift classes are not allowed to have +load methods.`,
    cause: `The runtime aborts before main, when it reaches the +load methods of ${image}.`,
    fix: "Move the work to a constructor function, or call it explicitly.",
    deferred: true,
  };
}
