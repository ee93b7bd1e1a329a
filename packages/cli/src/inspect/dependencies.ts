import { type Dependency, formatVersion, type MachO } from "@premain/macho-parser";
import { notes, type View } from "./view.ts";

interface DescribedLink extends Omit<Dependency, "currentVersion" | "compatibilityVersion"> {
  readonly ordinal: number;
  readonly currentVersion: string;
  readonly compatibilityVersion: string;
}

function describeDependencies(image: MachO): DescribedLink[] {
  return image.dependencies.map((dependency, index) => ({
    ordinal: index + 1,
    ...dependency,
    currentVersion: formatVersion(dependency.currentVersion),
    compatibilityVersion: formatVersion(dependency.compatibilityVersion),
  }));
}

export const dependenciesView: View = {
  json: (image) => ({ dependencies: describeDependencies(image), rpaths: image.rpaths }),
  text(image, output) {
    for (const link of describeDependencies(image)) {
      const kinds = notes(
        link.weak && "weak",
        link.reexport && "re-export",
        link.upward && "upward",
        link.delayed && "delayed",
      );
      const versions = `compatibility ${link.compatibilityVersion}, current ${link.currentVersion}`;
      output.line(`${String(link.ordinal).padStart(3)}  ${link.path} (${versions})${kinds}`);
    }
    for (const path of image.rpaths) output.line(`     rpath ${path}`);
  },
};
