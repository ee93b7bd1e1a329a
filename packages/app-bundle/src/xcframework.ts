import { InputError, isInputError } from "@premain/phase";
import { ifPossible } from "@premain/phase/guest";
import type { Mount } from "@premain/vfs";
import { collect, infoOf, type Programs } from "./bundle-program.ts";
import { type Folder, subfolders } from "./folder.ts";
import { CONTAINER, examine, HOST_APP, type Installation, installBundle, withExtension } from "./install.ts";
import { arrayAt, type PlistValue, stringAt } from "./plist/index.ts";
import type { Program } from "./target.ts";

/** One platform's build in an xcframework. */
interface Variant {
  readonly xcframework: Folder;
  readonly identifier?: string;
  readonly library?: string;
  /** Such as `ios` or `ios simulator`. */
  readonly platform: string;
}

/** Lower is better: what runs on a device, then what has arm64, then iOS, then macOS. */
function variantRank(variant: PlistValue): number {
  const platform = ["macos", "ios"].indexOf(stringAt(variant, "SupportedPlatform") ?? "");
  const hasArm64 = arrayAt(variant, "SupportedArchitectures").some(
    (arch) => arch === "arm64" || arch === "arm64e",
  );
  return (hasArm64 ? 0 : 8) + (stringAt(variant, "SupportedPlatformVariant") ? 4 : 0) - platform;
}

/** The best first. */
function variantsOf(xcframework: Folder): Variant[] {
  return arrayAt(infoOf(examine(xcframework).bundle, xcframework.label), "AvailableLibraries")
    .toSorted((first, second) => variantRank(first) - variantRank(second))
    .map((variant) => ({
      xcframework,
      identifier: stringAt(variant, "LibraryIdentifier"),
      library: stringAt(variant, "LibraryPath"),
      platform: `${stringAt(variant, "SupportedPlatform")} ${stringAt(variant, "SupportedPlatformVariant") ?? ""}`,
    }));
}

/** The variants of the xcframeworks that lie beside this one, which it may link. */
function variantsBeside(xcframework: Folder): Variant[] {
  const siblings = ifPossible(() => subfolders(xcframework.parent(), /\.xcframework$/i)) ?? [];
  return siblings.flatMap((sibling) => {
    try {
      return sibling.name === xcframework.name ? [] : variantsOf(sibling);
    } catch (error) {
      // If the target needs it, it is reported as missing.
      if (isInputError(error)) return [];
      throw error;
    }
  });
}

/** Its framework or its bare library. */
function productOf({ xcframework, identifier, library }: Variant): Folder | undefined {
  const folder = subfolders(xcframework).find(({ name }) => name === identifier);
  const name = [...(folder?.root.names() ?? [])].find((each) => each === library);
  const root = name === undefined ? undefined : folder?.root.child(name);
  if (name === undefined || root === undefined || root.kind === "symlink") return undefined;
  return { name, root, label: `${folder?.label}/${name}`, parent: () => folder };
}

function mountOf({ name, root }: Folder, hostApp: string): Mount {
  return { guest: `${hostApp}/Frameworks/${name}`, root };
}

function installVariant(variant: Variant, hostApp: string): Pick<Installation, "mounts" | "main"> {
  const { xcframework, identifier, library } = variant;
  const product = productOf(variant);
  if (product === undefined)
    throw new InputError(`${xcframework.label} lacks ${identifier}/${library}, which its Info.plist lists`);
  if (product.root.kind === "directory") return installBundle(product, hostApp);
  const mount = mountOf(product, hostApp);
  return { mounts: [mount], main: { name: product.name, path: mount.guest, isLibrary: true, hostApp } };
}

/** Each variant goes into a host app of its own. */
export function installXcframework(folder: Folder): Installation {
  const variants = variantsOf(folder);
  if (variants.length === 0) throw new InputError(`${folder.label} lists no libraries`);
  const beside = variantsBeside(folder);
  const mounts: Mount[] = [];
  const install = (index: number): Program => {
    const variant = variants[index];
    const hostApp = index === 0 ? HOST_APP : `${CONTAINER}/Host${index + 1}.app`;
    const installation = installVariant(variant, hostApp);
    const linkable = beside.filter(({ platform }) => platform === variant.platform);
    const products = linkable.flatMap((each) => ifPossible(() => productOf(each)) ?? []);
    mounts.push(...products.map((product) => mountOf(product, hostApp)), ...installation.mounts);
    return { ...installation.main, variant: variant.identifier };
  };
  const main = install(0);
  const others: Programs = { programs: [], skipped: [] };
  for (let index = 1; index < variants.length; index++) collect(others, () => install(index));
  return {
    kind: "xcframework",
    name: withExtension(folder.name, ".xcframework"),
    mounts,
    main,
    findOthers({ programs, skipped }) {
      programs.push(...others.programs);
      skipped.push(...others.skipped);
    },
  };
}
