import { basename, dirname } from "node:path";
import { type HostNode, hostTree, isClutter, type TreeNode } from "@premain/vfs";

/** A folder of the host or of an archive, while a target is being recognised. */
export interface Folder {
  readonly name: string;
  readonly root: TreeNode;
  /** Names it in errors. */
  readonly label: string;
  parent(): Folder | undefined;
}

export function hostFolder(root: HostNode, label: string): Folder {
  const above = dirname(root.path);
  return {
    name: basename(root.path).normalize(),
    root,
    label,
    parent: () => (above === root.path ? undefined : hostFolder(hostTree(above), above)),
  };
}

/** The folders directly inside whose names match, sorted. A symlink is not one, since it could lead anywhere. */
export function subfolders(folder: Folder | undefined, pattern: RegExp = /^[^.]/): Folder[] {
  if (folder === undefined) return [];
  const names = [...folder.root.names()].filter((name) => pattern.test(name) && !isClutter(name));
  return names.sort().flatMap((name) => {
    const root = folder.root.child(name);
    const label = `${folder.label.replace(/[\\/]+$/, "")}/${name}`;
    return root?.kind === "directory" ? [{ name: name.normalize(), root, label, parent: () => folder }] : [];
  });
}
