import { displayName, methodName } from "../names.ts";
import { type CategoryRecord, type ClassRecord, type ProcessMetadata, signedMethods } from "./metadata.ts";

/** The name of each method of an image, by the offset of its code. */
export function methodNames(process: ProcessMetadata, image: number): Map<number, string> {
  const names = new Map<number, string>();
  const add = (record: ClassRecord | CategoryRecord, storedName: string, category?: string): void => {
    for (const { name, implementation } of signedMethods(record)) {
      if (implementation !== undefined)
        names.set(implementation, methodName(name, displayName(storedName), category));
    }
  };
  const metadata = process.of(image);
  for (const cls of metadata?.classes() ?? []) add(cls, cls.name);
  for (const category of metadata?.categories() ?? []) {
    const cls = process.classAt(image, category.target);
    if (cls) add(category, cls.storedName, category.name);
  }
  return names;
}
