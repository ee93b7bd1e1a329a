import { groupBy, sum } from "@premain/phase";
import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import type { Activity, CallNode, ProfileReport } from "../src/profile-report.ts";
import { count, percent } from "../src/words.ts";
import { element, responsive } from "./dom.ts";

interface Frame {
  readonly name: string;
  readonly value: number;
  readonly colour: "group" | "early" | "late" | "system";
  readonly note?: string;
  readonly children: readonly Frame[];
}

type Tree = Pick<Activity, "instructions" | "calls"> & Partial<Pick<Activity, "stoppedBy">>;

function callFrame(
  { name, image, count: times, instructions, calls = [] }: CallNode,
  colour: Frame["colour"],
): Frame {
  return {
    name,
    value: instructions,
    colour: image === undefined ? "system" : colour,
    note: `${count(times, "call")}, in ${image ?? "the system"}`,
    children: calls.map((call) => callFrame(call, colour)),
  };
}

function treeFrame(
  name: string,
  { instructions, calls = [], stoppedBy }: Tree,
  colour: Frame["colour"],
): Frame {
  const note = stoppedBy && `a lower bound: it stopped at ${stoppedBy}`;
  return { name, value: instructions, colour, note, children: calls.map((call) => callFrame(call, colour)) };
}

function group(name: string, children: readonly Frame[]): Frame {
  return { name, value: sum(children, ({ value }) => value), colour: "group", children };
}

function wholeLaunch({ initializers, afterMain, threads, target }: ProfileReport): Frame {
  const outermost = initializers.filter((each) => each.within === undefined && !each.afterMain);
  const images = [...groupBy(outermost, ({ image }) => image)].map(([image, own]) =>
    group(
      image,
      own.map((each) => treeFrame(each.name, each, "early")),
    ),
  );

  return group(target, [
    group("before main", images),
    ...(afterMain
      ? [treeFrame("main", { ...afterMain, instructions: afterMain.mainThreadInstructions }, "late")]
      : []),
    ...threads.map((thread) => treeFrame(thread.name, thread, "late")),
  ]);
}

export interface FlameGraph {
  readonly element: HTMLElement;
  /** Shows one initializer or callback. */
  focus(name: string, tree: Tree, colour: "early" | "late"): void;
}

export function flameGraph(report: ProfileReport): FlameGraph {
  const holder = element("div", "");
  const details = element("p", "details");
  const reset = element("button", "", "Show the whole launch");

  function show(root: Frame, isWhole: boolean): void {
    const label = ({ name, value, note }: Frame): string =>
      `${name}: ${count(value, "instruction")} (${percent(value, root.value)})${note ? `; ${note}` : ""}`;
    const draw = (width: number): HTMLElement => {
      const canvas = element("div", "");
      const graph = flamegraph<Frame>()
        .width(width)
        .cellHeight(22)
        .minFrameSize(1)
        .inverted(true)
        .resetHeightOnZoom(true)
        .transitionDuration(0)
        .setLabelHandler(({ data }) => label(data))
        .setColorMapper(({ data }) => `var(--${data.colour})`)
        .onHover(({ data }) => details.replaceChildren(label(data)));
      select(canvas).datum(root).call(graph);
      return canvas;
    };
    holder.replaceChildren(root.value > 0 ? responsive(draw) : "No instructions ran.");
    details.replaceChildren(label(root));
    reset.hidden = isWhole;
  }

  reset.onclick = () => show(wholeLaunch(report), true);
  show(wholeLaunch(report), true);
  const whole = element("div", "", holder, details, reset);
  return {
    element: whole,
    focus(name, tree, colour) {
      show(treeFrame(name, tree, colour), false);
      whole.scrollIntoView({ block: "center" });
    },
  };
}
