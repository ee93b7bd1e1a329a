import type { SystemLibrary } from "@premain/phase/guest";

export const libcxx: SystemLibrary = {
  name: "libc++",
  installNames: ["/usr/lib/libc++.1.dylib", "/usr/lib/libc++abi.dylib"],
  dependencies: ["libSystem"],
  load: async () => (await import("./model.ts")).libcxxModel,
};
