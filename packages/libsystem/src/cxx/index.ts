import type { SystemLibrary } from "@premain/phase/guest";

/** The C++ runtime. It is a model of its own because libobjc needs it, and none of the standard library. */
export const libcxxAbi: SystemLibrary = {
  name: "libc++abi",
  installNames: ["/usr/lib/libc++abi.dylib"],
  dependencies: ["libSystem"],
  load: async () => (await import("./abi/model.ts")).libcxxAbiModel,
};

export const libcxx: SystemLibrary = {
  name: "libc++",
  installNames: ["/usr/lib/libc++.1.dylib", "/usr/lib/libc++.dylib"],
  dependencies: ["libc++abi"],
  load: async () => (await import("./model.ts")).libcxxModel,
};
