export type Content = Node | string | false | undefined;

/** Strings become text nodes, so no name from a target is ever parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...content: Content[]
): HTMLElementTagNameMap[Tag] {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...content.filter((each) => each !== false && each !== undefined));
  return created;
}

export function section(id: string, title: string, explanation: string, ...content: Content[]): HTMLElement {
  const created = element(
    "section",
    "",
    element("h2", "", title),
    explanation !== "" && element("p", "muted", explanation),
    ...content,
  );
  created.id = id;
  return created;
}

/** Draws again whenever its width changes. */
export function responsive(draw: (width: number) => Node): HTMLElement {
  const holder = element("div", "chart");
  let drawnAt = 0;
  new ResizeObserver(() => {
    if (holder.clientWidth === drawnAt) return;
    drawnAt = holder.clientWidth;
    requestAnimationFrame(() => holder.replaceChildren(draw(Math.max(drawnAt, 600))));
  }).observe(holder);
  return holder;
}

export function shortened(name: string, longest: number): string {
  return name.length > longest ? `${name.slice(0, longest - 1)}…` : name;
}
