import { grouped } from "../src/words.ts";
import { element } from "./dom.ts";

export interface Column<Row> {
  readonly heading: string;
  /** What it sorts by. Numbers align right, and sort downward first. */
  value(row: Row): string | number;
  text?(row: Row): string;
}

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

function textOf<Row>(column: Column<Row>, row: Row): string {
  const value = column.text?.(row) ?? column.value(row);
  return typeof value === "number" ? grouped(value) : value;
}

/** Sorts and filters all the rows, and shows them a page at a time. */
export function table<Row>(
  given: readonly Row[],
  columns: readonly Column<Row>[],
  choose?: (row: Row) => void,
): HTMLElement {
  const rows = [...given];
  const isNumeric = (column: Column<Row>): boolean => typeof column.value(rows[0]) === "number";
  const body = element("tbody", "");
  const more = element("button", "");
  const filter = Object.assign(element("input", ""), {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter",
  });
  let limit = FIRST_ROWS;

  function line(row: Row): HTMLElement {
    const created = element(
      "tr",
      choose ? "choosable" : "",
      ...columns.map((column) => element("td", isNumeric(column) ? "number" : "name", textOf(column, row))),
    );
    if (!choose) return created;
    created.tabIndex = 0;
    created.onclick = () => choose(row);
    created.onkeydown = ({ key }) => key !== "Enter" || choose(row);
    return created;
  }

  function draw(): void {
    const wanted = filter.value.toLowerCase();
    const found = rows.filter(
      (row) => wanted === "" || columns.some((column) => textOf(column, row).toLowerCase().includes(wanted)),
    );
    body.replaceChildren(...found.slice(0, limit).map(line));
    more.hidden = found.length <= limit;
    more.textContent = `Show more (${grouped(found.length - limit)} left)`;
  }

  const headings = columns.map((column) => {
    const heading = element("th", isNumeric(column) ? "number" : "", element("button", "", column.heading));
    heading.onclick = () => {
      const downward = heading.ariaSort
        ? heading.ariaSort === "ascending"
        : isNumeric(column) && column.heading !== "Order";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = downward ? "descending" : "ascending";
      rows.sort((a, b) => {
        const [first, second] = [column.value(a), column.value(b)];
        return (first < second ? -1 : Number(first > second)) * (downward ? -1 : 1);
      });
      draw();
    };
    return heading;
  });
  filter.oninput = draw;
  more.onclick = () => {
    limit += MORE_ROWS;
    draw();
  };
  draw();
  const grid = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  return element("div", "", rows.length > FIRST_ROWS && filter, element("div", "scroll", grid), more);
}
