import { type Edge, edgeTo, Node } from "./graph.ts";

/** A state machine made of jumps can nest as deep as it has states. From here on, it becomes one loop around a switch. */
const DEEPEST_NESTING = 10;

export interface Loop {
  /** The header is the first item, and the only one that edges from outside or from later items lead to. */
  readonly items: Item[];
  readonly nodes: readonly Node[];
}

export type Item = Node | Loop;

export function headOf(item: Item): Node {
  return item instanceof Node ? item : item.nodes[0];
}

/**
 * A node from which the region can be entered at its root and at any loop. Coming back in at a
 * loop bounds what is interpreted after a fault or a thread switch.
 */
export function entryNode(root: Node): Node {
  const entries = new Set([root]);
  const onPath = new Map([[root, true]]);
  const path = [{ node: root, next: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    if (top.next === top.node.edges.length) {
      onPath.set(top.node, false);
      path.pop();
      continue;
    }
    const { target } = top.node.edges[top.next++];
    if (target && onPath.get(target)) entries.add(target);
    else if (target && !onPath.has(target)) {
      onPath.set(target, true);
      path.push({ node: target, next: 0 });
    }
  }
  const entry = new Node(root.offset, 0, "entry");
  const usable = [...entries].filter((node) => node.returnTo === 0);
  // A switch takes every pc that the others do not, so there can only be one, and it comes last.
  const fallback = usable.filter((node) => node.ending === "switch").slice(0, 1);
  entry.edges = [...usable.filter((node) => node.ending !== "switch"), ...fallback].map(edgeTo);
  return entry;
}

/** Orders the nodes that `header` reaches within `members` so that every edge goes forwards or to the head of a loop. */
export function structure(
  header: Node,
  members: ReadonlySet<Node>,
  edgesInto: Map<Node, [Node, Edge][]>,
  depth = 0,
): Item[] {
  return components(header, members).map((component) => {
    const [first] = component;
    if (component.length === 1 && (first === header || !first.edges.some(({ via }) => via === first)))
      return first;
    const inside = new Set(component);
    const items = structure(
      singleHeader(inside, edgesInto, depth >= DEEPEST_NESTING),
      inside,
      edgesInto,
      depth + 1,
    );
    return { items, nodes: items.flatMap((item) => (item instanceof Node ? [item] : item.nodes)) };
  });
}

export function incomingEdges(nodes: readonly Node[]): Map<Node, [Node, Edge][]> {
  const edgesInto = new Map(nodes.map((node): [Node, [Node, Edge][]] => [node, []]));
  for (const node of nodes)
    for (const edge of node.edges) if (edge.via) edgesInto.get(edge.via)?.push([node, edge]);
  return edgesInto;
}

/** If a cycle has several entries, adds a node that picks between them. Only its main entry is reached that way from inside. */
function singleHeader(inside: Set<Node>, edgesInto: Map<Node, [Node, Edge][]>, flattens: boolean): Node {
  const positions = new Map([...inside].map((node, position) => [node, position]));
  const enters = (from: Node, to: Node): boolean =>
    !inside.has(from) || (flattens && (positions.get(from) ?? 0) >= (positions.get(to) ?? 0));
  const into = (node: Node): [Node, Edge][] =>
    (edgesInto.get(node) ?? []).filter(([, edge]) => edge.via === node);
  const entries = [...inside].filter((node) => into(node).some(([from]) => enters(from, node)));
  if (entries.length === 1) return entries[0];
  const isNatural = (node: Node): number =>
    Number(
      into(node).some(([from]) => !inside.has(from) && from.ending !== "entry" && from.ending !== "dispatch"),
    );
  entries.sort(
    (a, b) => isNatural(b) - isNatural(a) || into(b).length - into(a).length || a.offset - b.offset,
  );

  const dispatch = new Node(entries[0].offset, 0, "dispatch");
  const redirected: [Node, Edge][] = [];
  for (const entry of entries) {
    const onward = edgeTo(entry);
    for (const [from, edge] of into(entry)) {
      if (!enters(from, entry) && entry !== entries[0]) continue;
      edge.via = dispatch;
      redirected.push([from, edge]);
      for (const target of from.ending === "dispatch" ? edge.cases : [entry])
        if (!onward.cases.includes(target)) onward.cases.push(target);
    }
    dispatch.edges.push(onward);
    edgesInto.get(entry)?.push([dispatch, onward]);
  }
  edgesInto.set(dispatch, redirected);
  inside.add(dispatch);
  return dispatch;
}

/** Tarjan's strongly connected components in topological order, ignoring edges back to `start`. */
function components(start: Node, members: ReadonlySet<Node>): Node[][] {
  const found: Node[][] = [];
  const stack = [start];
  const positions = new Map([[start, 0]]);
  const path = [{ node: start, next: 0, position: 0, lowest: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    if (top.next < top.node.edges.length) {
      const { via } = top.node.edges[top.next++];
      if (!via || via === start || !members.has(via)) continue;
      const position = positions.get(via);
      if (position !== undefined) top.lowest = Math.min(top.lowest, position);
      else {
        positions.set(via, stack.length);
        path.push({ node: via, next: 0, position: stack.length, lowest: stack.length });
        stack.push(via);
      }
      continue;
    }
    path.pop();
    if (top.lowest < top.position)
      path[path.length - 1].lowest = Math.min(path[path.length - 1].lowest, top.lowest);
    else {
      const component = stack.splice(top.position);
      for (const node of component) positions.set(node, Number.POSITIVE_INFINITY);
      found.push(component);
    }
  }
  return found.reverse();
}
