import type { SystemLibrary } from "@premain/phase/guest";

/** libswiftCore and its overlays. Every image that links an overlay links libswiftCore too. */
export const swift: SystemLibrary = {
  name: "libswiftCore",
  installNames: ["/usr/lib/swift/libswiftCore.dylib"],
  dependencies: ["Foundation"],
  load: async () => (await import("./model.ts")).model,
};
