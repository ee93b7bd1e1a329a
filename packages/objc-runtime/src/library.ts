import type { SystemLibrary } from "@premain/phase/guest";

export const libobjc: SystemLibrary = {
  name: "libobjc",
  installNames: ["/usr/lib/libobjc.A.dylib", "/usr/lib/libobjc.dylib"],
  dependencies: ["libSystem", "libc++abi"],
  load: async () => (await import("./model.ts")).model,
};
