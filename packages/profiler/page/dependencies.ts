import { graphlib, layout } from "@dagrejs/dagre";
import { dot, line, plot, text } from "@observablehq/plot";
import { groupBy, sum } from "@premain/phase";
import type { ProfileReport } from "../src/profile-report.ts";
import { count, grouped } from "../src/words.ts";
import { type Content, element, shortened } from "./dom.ts";

/** Past these, a drawing cannot be read, and takes long to lay out. */
const MOST = { images: 150, links: 600 } as const;
const LETTER_WIDTH = 7;

export function dependencyGraph({ images, initializers }: ProfileReport): Content[] {
  const byImage = groupBy(initializers, ({ image }) => image);
  const own = [...images.entries()].filter(([, { system }]) => !system);
  const links = own.flatMap(([from, image]) =>
    (image.links ?? []).flatMap(({ image: to, kind, symbols }) =>
      to === undefined || images[to]?.system !== false
        ? []
        : { from: String(from), to: String(to), kind, isUnused: symbols === 0 },
    ),
  );
  const system = images.filter((image) => image.system).map(({ name }) => name);
  const footer = element("p", "muted", `From the shared cache: ${system.join(", ")}.`);
  if (own.length > MOST.images || links.length > MOST.links)
    return [element("p", "", "There are too many images and links to draw."), footer];

  const graph = new graphlib.Graph().setGraph({
    rankdir: "LR",
    align: "UL",
    nodesep: 10,
    edgesep: 4,
    ranksep: 60,
    marginx: 12,
    marginy: 4,
  });
  for (const [index, { name }] of own)
    graph.setNode(String(index), {
      width: LETTER_WIDTH * Math.max(shortened(name, 32).length, 20) + 20,
      height: 30,
    });
  // It puts the last edge at the top.
  for (const { from, to } of links.toReversed()) graph.setEdge(from, to, {});
  layout(graph);

  const nodes = own.map(([index, { name, opened }]) => {
    const { x, y, width } = graph.node(String(index));
    const ran = byImage.get(name) ?? [];
    const instructions = sum(ran, (each) => each.instructions);
    const cost =
      ran.length === 0
        ? "no initializers"
        : `${ran.every(({ complete }) => complete) ? "" : "≥ "}${count(instructions, "instruction")}`;
    return {
      x: x - width / 2,
      y,
      right: x + width / 2,
      name,
      ran: ran.length,
      note: opened ? `dlopen; ${cost}` : cost,
    };
  });
  const placed = new Map(own.map(([index], position) => [String(index), nodes[position]]));
  const edges = links.flatMap(({ from, to, kind, isUnused }) => {
    const [client, library] = [placed.get(from), placed.get(to)];
    if (!client || !library) return [];
    const bends: { x: number; y: number }[] = graph.edge(from, to).points.slice(1, -1);
    return line([{ x: client.right - 8, y: client.y }, ...bends, { x: library.x - 8, y: library.y }], {
      x: "x",
      y: "y",
      curve: "bump-x",
      stroke: isUnused ? "var(--warning)" : "var(--muted)",
      strokeWidth: 1,
      strokeDasharray: kind === "weak" ? "4 3" : undefined,
      markerEnd: "arrow",
    });
  });
  const { width, height } = graph.graph();
  const label = {
    x: "x",
    y: "y",
    textAnchor: "start",
    dx: 10,
    stroke: "var(--background)",
    fill: "currentColor",
  } as const;
  const drawing = plot({
    width,
    height,
    margin: 0,
    style: { fontSize: "12px", maxWidth: "none" },
    x: { type: "identity", axis: null },
    y: { type: "identity", axis: null },
    color: { type: "identity" },
    marks: [
      ...edges,
      dot(nodes, {
        x: "x",
        y: "y",
        r: 5,
        fill: ({ ran }) => (ran > 0 ? "var(--early)" : "var(--group)"),
        title: ({ name, ran }) => `${name}: ${grouped(ran)} initializers`,
      }),
      text(nodes, { ...label, text: ({ name }) => shortened(name, 32), dy: -7, fontWeight: "bold" }),
      text(nodes, { ...label, text: "note", dy: 7, fill: "var(--muted)" }),
    ],
  });
  return [element("div", "scroll tall", drawing), footer];
}
