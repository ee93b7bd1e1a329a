import type { ViewNode } from "@premain/phase";
import { type Content, element } from "./dom.ts";

const WIDEST = 300;

function describe({ class: name, text, controller, hidden, unsolved }: ViewNode): string {
  return [
    name,
    text !== undefined && `"${text}"`,
    controller && `of ${controller}`,
    hidden && "(hidden)",
    unsolved && "(placed by constraints)",
  ]
    .filter(Boolean)
    .join(" ");
}

function box(view: ViewNode, scale: number): HTMLElement {
  const { x, y, width, height } = view.frame;
  const shown = view.children.filter(({ hidden }) => !hidden);
  const created = element(
    "div",
    view.unsolved ? "view unsolved" : "view",
    view.text,
    ...shown.map((child) => box(child, scale)),
  );
  created.title = describe(view);
  Object.assign(created.style, {
    left: `${x * scale}px`,
    top: `${y * scale}px`,
    width: `${width * scale}px`,
    height: `${height * scale}px`,
  });
  return created;
}

function outline(views: readonly ViewNode[]): HTMLElement {
  return element(
    "ul",
    "outline",
    ...views.map((view) =>
      element("li", "", describe(view), view.children.length > 0 && outline(view.children)),
    ),
  );
}

export function wireframe(windows: readonly ViewNode[]): Content {
  if (windows.length === 0) return element("p", "", "No window is visible.");
  const width = Math.max(...windows.map(({ frame }) => frame.x + frame.width), 1);
  const height = Math.max(...windows.map(({ frame }) => frame.y + frame.height), 1);
  const scale = Math.min(WIDEST / width, (3 * WIDEST) / height);
  const screen = element("div", "screen", ...windows.map((window) => box(window, scale)));
  Object.assign(screen.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  return element("div", "beside", screen, outline(windows));
}
