import type { SystemLibrary } from "@premain/phase/guest";

export { libcxx, libcxxAbi } from "./cxx/index.ts";

/** Symlinks to libSystem in /usr/lib. */
const ALIASES = "System c m pthread dl info dbm poll proc rpcsvc gcc_s.1";

/** What it re-exports from /usr/lib/system. */
const PARTS = `cache commonCrypto compiler_rt copyfile corecrypto dispatch dyld keymgr macho quarantine
  removefile system_asl system_blocks system_c system_collections system_configuration
  system_containermanager system_coreservices system_darwin system_darwindirectory system_dnssd
  system_eligibility system_featureflags system_info system_kernel system_m system_malloc
  system_networkextension system_notify system_platform system_pthread system_sandbox
  system_sanitizers system_secinit system_symptoms system_trace unwind xpc`;

/** Darwin's C library, with its threads, libdispatch and unwinder. */
export const libSystem: SystemLibrary = {
  name: "libSystem",
  installNames: [
    "/usr/lib/libSystem.B.dylib",
    ...ALIASES.split(" ").map((name) => `/usr/lib/lib${name}.dylib`),
    ...PARTS.split(/\s+/).map((name) => `/usr/lib/system/lib${name}.dylib`),
  ],
  load: async () => (await import("./model.ts")).libSystemModel,
};

export const libiconv: SystemLibrary = {
  name: "libiconv",
  installNames: ["/usr/lib/libiconv.2.dylib", "/usr/lib/libiconv.dylib", "/usr/lib/libcharset.1.dylib"],
  dependencies: ["libSystem"],
  load: async () => ({ exports: [(await import("./iconv/iconv.ts")).iconvHeader] }),
};

export const libz: SystemLibrary = {
  name: "libz",
  installNames: ["/usr/lib/libz.1.dylib", "/usr/lib/libz.dylib", "/usr/lib/libz.1.2.12.dylib"],
  dependencies: ["libSystem"],
  load: async () => ({ exports: [(await import("./zlib/zlib.ts")).zlibHeader] }),
};

/** Only the Security framework's random bytes, which are CommonCrypto's. */
export const security: SystemLibrary = {
  name: "Security",
  installNames: ["Security", "Versions/A/Security"].map(
    (path) => `/System/Library/Frameworks/Security.framework/${path}`,
  ),
  dependencies: ["libSystem"],
  load: async () => ({ exports: [(await import("./crypto/security.ts")).secRandom] }),
};
