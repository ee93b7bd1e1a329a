import type { SystemLibrary } from "@premain/phase/guest";

const FRAMEWORKS = "/System/Library/Frameworks";

/** Foundation and CoreFoundation. They are one model, so their types are toll-free bridged. */
export const foundation: SystemLibrary = {
  name: "Foundation",
  installNames: [
    `${FRAMEWORKS}/Foundation.framework/Foundation`,
    `${FRAMEWORKS}/Foundation.framework/Versions/C/Foundation`,
    `${FRAMEWORKS}/CoreFoundation.framework/CoreFoundation`,
    `${FRAMEWORKS}/CoreFoundation.framework/Versions/A/CoreFoundation`,
  ],
  dependencies: ["libobjc"],
  load: async () => (await import("./model.ts")).model,
};
