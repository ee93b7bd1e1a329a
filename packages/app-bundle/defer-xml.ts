import type { Options } from "tsup";

/** Each stands for just what `plist` uses of the library. */
const STAND_INS: Readonly<Record<string, string>> = {
  "@xmldom/xmldom": `export function DOMParser(options) { return new (require("@xmldom/xmldom").DOMParser)(options); }`,
  xmlbuilder: `export default new Proxy({}, { get: (_, name) => require("xmlbuilder")[name] });`,
};

/**
 * For a bundled build: `plist` loads its XML libraries when it first needs them, and not when it is imported.
 * They take longer to load than a small app takes to check, and Xcode writes an iOS app's plists in binary.
 */
export const deferXml: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "defer-xml",
  setup(build) {
    build.onResolve({ filter: /^(@xmldom\/xmldom|xmlbuilder)$/ }, ({ path, importer, resolveDir }) =>
      /[\\/]plist[\\/]dist[\\/]/.test(importer)
        ? { path: `${path}?deferred`, namespace: "deferred", pluginData: { path, resolveDir } }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: "deferred" }, ({ pluginData: { path, resolveDir } }) => ({
      contents: STAND_INS[path],
      resolveDir,
    }));
  },
};
