import { extname } from "node:path";
import { InputError } from "@premain/phase";
import { infoOf, whyMissing } from "./bundle-program.ts";
import { type Folder, subfolders } from "./folder.ts";
import { examine, type Installation, installBundle } from "./install.ts";
import { stringAt } from "./plist/index.ts";
import { installXcframework } from "./xcframework.ts";

const BUNDLE_NAME = /\.(app|appex|framework|xcframework|xcarchive)$/i;
/** Zipping, and unzipping into a new folder, each wrap a target in one more. */
const MAX_WRAPPERS = 3;

function theOnly(candidates: readonly Folder[], holder: Folder, what: string): Folder {
  if (candidates.length === 1) return candidates[0];
  if (candidates.length === 0) throw new InputError(`${holder.label} holds no ${what}`);
  const names = candidates.map(({ name }) => name);
  const listed = names.length > 5 ? [...names.slice(0, 5), "…"] : names;
  throw new InputError(
    `${holder.label} holds more than one ${what} (${listed.join(", ")}); name the one that you mean`,
  );
}

function below(folder: Folder | undefined, ...names: string[]): Folder | undefined {
  let found = folder;
  for (const wanted of names)
    found = subfolders(found).find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return found;
}

/** Only the bundle directly inside `Payload` is the app. Watch apps and the like lie deeper. */
function installPayload(payload: Folder): Installation {
  const apps = subfolders(payload, /\.app$/i);
  return {
    ...installBundle(theOnly(apps.length > 0 ? apps : subfolders(payload), payload, "app")),
    kind: "ipa",
  };
}

function installArchive(archive: Folder, applicationPath: string | undefined): Installation {
  const products = below(archive, "Products");
  const named = applicationPath === undefined ? undefined : below(products, ...applicationPath.split("/"));
  const apps = named ? [named] : subfolders(below(products, "Applications"), /\.app$/i);
  const frameworks = subfolders(below(products, "Library", "Frameworks"), /\.framework$/i);
  const product = theOnly(apps.length > 0 ? apps : frameworks, archive, "app or framework");
  return { ...installBundle(product), kind: "xcarchive" };
}

/** Works out from its content what a folder is. Throws an `InputError` when it is no target, or could be several. */
export function recognise(folder: Folder, wrappers: readonly Folder[] = []): Installation {
  const { files, bundle } = examine(folder);
  const info = infoOf(bundle, folder.label);
  if (info.has("AvailableLibraries")) return installXcframework(folder);
  if (info.has("ArchiveVersion") || /\.xcarchive$/i.test(folder.name))
    return installArchive(folder, stringAt(info, "ApplicationProperties", "ApplicationPath"));
  if (info.has("CFBundleExecutable")) return installBundle(folder);

  const payload = /^Payload$/i.test(folder.name) ? undefined : below(folder, "Payload");
  if (payload !== undefined) return installPayload(payload);
  const inner = subfolders(folder, BUNDLE_NAME);
  // `App.app.zip` holds an app and is not one, and the same goes for the folder that it unzips to.
  const wrapsItself = inner.some(
    ({ name }) => extname(name).toLowerCase() === extname(folder.name).toLowerCase(),
  );
  if (!wrapsItself && (BUNDLE_NAME.test(folder.name) || info.has("CFBundleIdentifier")))
    return installBundle(folder);
  if (/^Payload$/i.test(folder.name) && subfolders(folder).length > 0) return installPayload(folder);

  const candidates = inner.length > 0 ? [theOnly(inner, folder, "bundle")] : subfolders(folder);
  if (candidates.length === 1 && wrappers.length < MAX_WRAPPERS)
    return recognise(candidates[0], [...wrappers, folder]);
  const archive = [...folder.root.names()].find((name) => /\.(ipa|zip)$/i.test(name));
  const hint =
    archive === undefined
      ? whyMissing(files, bundle.infoPath)
      : `; it holds ${archive}, so unpack it or name that file`;
  const { label } = wrappers[0] ?? folder;
  throw new InputError(
    `${label} is not an app, a framework or an archive of one: it has no Info.plist or Payload${hint}`,
  );
}
