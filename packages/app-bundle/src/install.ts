import { posix } from "node:path";
import { InputError } from "@premain/phase";
import { ifPossible } from "@premain/phase/guest";
import { type Mount, readTrees, type TreeReader } from "@premain/vfs";
import { findEmbedded, type Programs, programOf } from "./bundle-program.ts";
import { type Folder, subfolders } from "./folder.ts";
import { type Bundle, readBundle } from "./plist/index.ts";
import type { Program, TargetKind } from "./target.ts";

export const CONTAINER = "/private/var/containers/Bundle/Application/7072656D-6169-4E00-8000-000000000001";
export const HOST_APP = `${CONTAINER}/Host.app`;

/** A bundle, placed where a device would have it. */
export interface Installation {
  readonly kind: TargetKind;
  readonly name: string;
  readonly mounts: readonly Mount[];
  readonly main: Program;
  findOthers(found: Programs): void;
}

/** Reads a folder as a bundle, with nothing outside it in reach. */
export function examine({ name, root }: Folder): { files: TreeReader; bundle: Bundle } {
  const guest = `/${name || "bundle"}`;
  const files = readTrees([{ guest, root }]);
  return { files, bundle: readBundle(files, guest) };
}

/** The name with the extension that a device requires, whatever it has become on the host. */
export function withExtension(name: string, extension: string): string {
  return `${name.toLowerCase().endsWith(extension) ? name.slice(0, -extension.length) : name}${extension}`;
}

function appPath(app: Folder): string {
  const folder = examine(app).bundle.layout === "flat" ? CONTAINER : "/Applications";
  return `${folder}/${withExtension(app.name, ".app")}`;
}

/** A framework may link those that were built beside it. */
function frameworksBeside(folder: Folder, hostApp: string): Mount[] {
  const siblings = ifPossible(() => subfolders(folder.parent(), /\.framework$/i)) ?? [];
  return siblings.map(({ name, root }) => ({
    guest: `${hostApp}/Frameworks/${withExtension(name, ".framework")}`,
    root,
  }));
}

function installed(
  kind: TargetKind,
  mounts: readonly Mount[],
  path: string,
  label: string,
  hostApp?: string,
): Installation {
  const files = readTrees(mounts);
  const main = { ...programOf(files, path, label), ...(hostApp && { hostApp }) };
  return {
    kind,
    name: posix.basename(path),
    mounts,
    main,
    findOthers: (found) => findEmbedded(files, path, found),
  };
}

/** An extension links frameworks of the app around it, so that app comes too when it is there. */
function installExtension(folder: Folder): Installation {
  const name = withExtension(folder.name, ".appex");
  const holder = folder.parent();
  const contents = holder && /^(PlugIns|Extensions)$/i.test(holder.name) ? holder.parent() : undefined;
  const app = contents?.name === "Contents" ? contents.parent() : contents;
  if (holder === undefined || app === undefined || !/\.app$/i.test(app.name)) {
    const hostApp = examine(folder).bundle.layout === "flat" ? HOST_APP : "/Applications/Host.app/Contents";
    const path = `${hostApp}/PlugIns/${name}`;
    return installed(
      "appex",
      [...frameworksBeside(folder, hostApp), { guest: path, root: folder.root }],
      path,
      folder.label,
    );
  }
  const guest = appPath(app);
  const path = posix.join(guest, app === contents ? "" : "Contents", holder.name, folder.name);
  return installed("appex", [{ guest, root: app.root }], path, folder.label);
}

function installFramework(folder: Folder, executable: string, hostApp: string): Installation {
  // Its install name has the folder's name in it.
  const [extension] = /\.(framework|bundle|xctest|plugin)$/i.exec(folder.name) ?? [];
  const name = extension ? withExtension(folder.name, extension.toLowerCase()) : `${executable}.framework`;
  const path = `${hostApp}/Frameworks/${name}`;
  const mounts = [...frameworksBeside(folder, hostApp), { guest: path, root: folder.root }];
  return installed("framework", mounts, path, folder.label, hostApp);
}

/** An app, an extension or a framework, whichever its `Info.plist` and its executable say. */
export function installBundle(folder: Folder, hostApp: string = HOST_APP): Installation {
  const { files, bundle } = examine(folder);
  const { name, isLibrary } = programOf(files, bundle.path, folder.label);
  if (isLibrary) return installFramework(folder, name, hostApp);
  if (bundle.info.has("NSExtension") || bundle.info.has("EXAppExtensionAttributes"))
    return installExtension(folder);
  if (files.stat(bundle.infoPath) === undefined)
    throw new InputError(`${folder.label} has no ${posix.relative(bundle.path, bundle.infoPath)}`);
  const guest = appPath(folder);
  return installed("app", [{ guest, root: folder.root }], guest, folder.label);
}
