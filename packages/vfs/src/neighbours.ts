import { parse, posix } from "node:path";
import { identify } from "@premain/macho-parser";
import { ifPossible } from "@premain/phase/guest";
import { FrozenNamespace } from "./frozen-namespace.ts";
import { isWithin, toGuestPath } from "./host-paths.ts";
import { Namespace } from "./namespace.ts";
import type { Layer } from "./planner-files.ts";
import { type HostNode, hostTree } from "./trees/host.ts";
import type { TreeNode } from "./trees/node.ts";

/** A few bytes of a file, without reading a host's file whole. Zeros stand for what lies past its end. */
export function peek(file: TreeNode, position: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  const handle = file.open(false);
  try {
    handle.read(buffer, position);
  } finally {
    handle.close();
  }
  return buffer;
}

function isMachO(node: TreeNode): boolean {
  return node.kind === "file" && ["mach-o", "fat"].includes(identify(peek(node, 0, 8)));
}

/** The host's files around a bare executable, as a launch and as a `dlopen` may see them. */
export function neighbourLayers(
  executable: HostNode,
  rules: { readonly caseSensitive: boolean },
): { launch: Layer; dlopen: Layer } {
  const { root } = parse(executable.path);
  const [frozen, live] = [new FrozenNamespace(rules), new Namespace(rules)];
  for (const namespace of [frozen, live]) namespace.mount(toGuestPath(root), hostTree(root));
  const vicinity = posix.resolve(toGuestPath(executable.path), "../..");
  const accepts: Layer["accepts"] = ({ path, node }) =>
    isWithin(path, vicinity) && ifPossible(() => isMachO(node)) === true;
  return {
    launch: { namespace: frozen, isNeighbour: true },
    dlopen: { namespace: live, isNeighbour: true, accepts },
  };
}
