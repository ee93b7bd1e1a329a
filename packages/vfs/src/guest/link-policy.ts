import { FileError } from "@premain/phase/guest";
import { isWithin } from "../host-paths.ts";
import type { Place } from "../namespace.ts";
import { HostNode } from "../trees/host.ts";
import type { TreeNode } from "../trees/node.ts";

// The namespace keeps the guest inside its mounts whatever a link says. But a link in a writable mount outlasts
// the launch, and the host follows it by its own rules. So the guest may leave none there that points outside.

export function mountRootOf(place: Place): Place {
  let root = place;
  while (root.depth > 0 && root.parent !== undefined) root = root.parent;
  return root;
}

/** `depth` is how far the link's directory lies below the root. */
function staysInside(target: string, root: Place, depth: number): boolean {
  const names = target.split("/").filter((name) => name !== "" && name !== ".");
  const climbs = names.lastIndexOf("..") + 1;
  // A `..` after a name could climb from wherever another link leads.
  if (names.slice(0, climbs).some((name) => name !== "..")) return false;
  if (!target.startsWith("/")) return climbs <= depth;
  return root.node instanceof HostNode && root.node.path === root.path && isWithin(target, root.path);
}

export function checkNewLink(directory: Place, target: string): void {
  if (directory.node instanceof HostNode && !staysInside(target, mountRootOf(directory), directory.depth))
    throw new FileError("EPERM");
}

/** Moving a link, or a directory that holds one, nearer the root could make it climb out. */
export function checkMovedLinks(moved: Place, directory: Place): void {
  const rise = moved.depth - (directory.depth + 1);
  if (!(moved.node instanceof HostNode) || rise <= 0) return;
  const root = mountRootOf(directory);
  const check = (node: TreeNode | undefined, depth: number): void => {
    if (node?.kind === "directory") for (const name of node.names()) check(node.child(name), depth + 1);
    if (node?.kind !== "symlink") return;
    const target = node.linkTarget();
    if (staysInside(target, root, depth + rise) && !staysInside(target, root, depth))
      throw new FileError("EPERM");
  };
  check(moved.node, directory.depth);
}
