import {
  type Address,
  double,
  type Guest,
  type GuestTask,
  id,
  immediately,
  long,
  none,
  type Rect,
} from "@premain/phase/guest";
import { keepBelowBars, scroll } from "../controls/content-views.ts";
import { maxY, minY, rect } from "../graphics/geometry.ts";
import {
  ask,
  callOptional,
  callRequired,
  create,
  identify,
  notify,
  raiseInconsistency,
  tell,
} from "../support/messages.ts";
import {
  integer,
  onChange,
  type Properties,
  properties,
  readOnly,
  real,
  retained,
} from "../support/properties.ts";
import { needLayout, viewFrame } from "../views/view-state.ts";
import { indexPath, type Position } from "./index-paths.ts";
import { CELL, contentsOf, dropTiles, itemCounts, list, showTile, tileKey, viewport } from "./list-state.ts";

export const AUTOMATIC_DIMENSION = -1;
/** What an automatic height is taken to be, since constraints are not solved. */
const ROW_HEIGHT = 44;
const HEADER_HEIGHT = 28;

export const table: Properties<{
  style: number;
  rowHeight: number;
  sectionHeaderHeight: number;
  sectionFooterHeight: number;
  tableHeaderView: Address;
  tableFooterView: Address;
}> = properties({
  style: readOnly(integer(0, "UIStyle")),
  rowHeight: real(AUTOMATIC_DIMENSION, "UIRowHeight"),
  sectionHeaderHeight: real(AUTOMATIC_DIMENSION, "UISectionHeaderHeight"),
  sectionFooterHeight: real(AUTOMATIC_DIMENSION, "UISectionFooterHeight"),
  tableHeaderView: onChange(retained("UITableHeaderView"), needLayout),
  tableFooterView: onChange(retained("UITableFooterView"), needLayout),
});

/** One pass down a table, which shows what is in the viewport and steps over the rest. */
class Tiler {
  readonly shown = new Set<string>();
  y = 0;
  readonly #guest: Guest;
  readonly #table: Address;
  readonly #visible: Rect;

  constructor(guest: Guest, self: Address) {
    this.#guest = guest;
    this.#table = self;
    this.#visible = viewport(guest, self);
  }

  get isPastViewport(): boolean {
    return this.y >= maxY(this.#visible);
  }

  get width(): number {
    return this.#visible.size.width;
  }

  /** Gives the view if it is new on screen. */
  *advance(
    kind: string,
    position: Position,
    height: number,
    make: () => GuestTask<Address>,
  ): GuestTask<Address> {
    const frame = rect(0, this.y, this.width, height);
    const isVisible = !this.isPastViewport && this.y + height > minY(this.#visible);
    this.y += height;
    if (!isVisible) return 0;
    this.shown.add(tileKey(kind, position));
    return yield* showTile(this.#guest, this.#table, kind, position, frame, make);
  }
}

function* tileRow(
  guest: Guest,
  self: Address,
  tiler: Tiler,
  position: Position,
  usualHeight: number,
): GuestTask {
  const [source, delegate] = [list.dataSource(guest, self), scroll.delegate(guest, self)];
  const path = yield* indexPath(guest, position);
  const onScreen = contentsOf(guest, self).tiles.get(tileKey(CELL, position))?.view;
  const asked = onScreen
    ? viewFrame(guest, onScreen).size.height
    : yield* callOptional(
        guest,
        delegate,
        "tableView:heightForRowAtIndexPath:",
        [id, id],
        double,
        self,
        path,
      );
  const cell = yield* tiler.advance(
    CELL,
    position,
    asked !== undefined && asked >= 0 ? asked : usualHeight,
    function* () {
      const given = yield* callRequired(
        guest,
        source,
        "tableView:cellForRowAtIndexPath:",
        [id, id],
        id,
        self,
        path,
      );
      return (
        given ||
        (yield* raiseInconsistency(
          guest,
          `UITableView (${identify(guest, self)}) failed to obtain a cell from its dataSource (${identify(guest, source)})`,
        ))
      );
    },
  );
  if (cell !== 0)
    yield* notify(guest, delegate, "tableView:willDisplayCell:forRowAtIndexPath:", self, cell, path);
}

function* tileSectionEdge(
  guest: Guest,
  self: Address,
  tiler: Tiler,
  edge: "Header" | "Footer",
  section: number,
): GuestTask {
  if (tiler.isPastViewport) return;
  const [source, delegate] = [list.dataSource(guest, self), scroll.delegate(guest, self)];
  const position = { section, item: 0 };
  const onScreen = contentsOf(guest, self).tiles.get(tileKey(edge, position))?.view;
  if (onScreen)
    return void (yield* tiler.advance(edge, position, viewFrame(guest, onScreen).size.height, () =>
      immediately(() => onScreen),
    ));

  let shown = yield* callOptional(
    guest,
    delegate,
    `tableView:viewFor${edge}InSection:`,
    [id, long],
    id,
    self,
    section,
  );
  const title = shown
    ? 0
    : yield* callOptional(
        guest,
        source,
        `tableView:titleFor${edge}InSection:`,
        [id, long],
        id,
        self,
        section,
      );
  if (title) {
    shown = yield* create(guest, "UITableViewHeaderFooterView", "initWithReuseIdentifier:", 0);
    yield* tell(guest, yield* ask(guest, shown, "textLabel"), "setText:", title);
  }
  if (!shown) return;
  const asked = yield* callOptional(
    guest,
    delegate,
    `tableView:heightFor${edge}InSection:`,
    [id, long],
    double,
    self,
    section,
  );
  const height =
    [asked ?? AUTOMATIC_DIMENSION, table[`section${edge}Height`](guest, self)].find(
      (candidate) => candidate >= 0,
    ) ?? HEADER_HEIGHT;
  const added = yield* tiler.advance(edge, position, height, () => immediately(() => shown));
  if (added !== 0)
    yield* callOptional(
      guest,
      delegate,
      `tableView:willDisplay${edge}View:forSection:`,
      [id, id, long],
      none,
      self,
      added,
      section,
    );
}

function* tileTableEdge(guest: Guest, tiler: Tiler, shown: Address): GuestTask {
  if (shown !== 0)
    yield* tiler.advance(`view ${shown}`, { section: 0, item: 0 }, viewFrame(guest, shown).size.height, () =>
      immediately(() => shown),
    );
}

/** Rows below the screen are not asked about: each counts as a row of the usual height. */
export function* layOutTable(guest: Guest, self: Address): GuestTask {
  keepBelowBars(guest, self);
  const counts = yield* itemCounts(guest, self);
  const tiler = new Tiler(guest, self);
  const usualHeight = table.rowHeight(guest, self) >= 1 ? table.rowHeight(guest, self) : ROW_HEIGHT;
  yield* tileTableEdge(guest, tiler, table.tableHeaderView(guest, self));
  for (const [section, count] of counts.entries()) {
    yield* tileSectionEdge(guest, self, tiler, "Header", section);
    let item = 0;
    for (; item < count && !tiler.isPastViewport; item++) {
      // A callback that reloads the table has asked for another layout, with new counts.
      if (contentsOf(guest, self).counts !== counts) return;
      yield* tileRow(guest, self, tiler, { section, item }, usualHeight);
    }
    tiler.y += (count - item) * usualHeight;
    yield* tileSectionEdge(guest, self, tiler, "Footer", section);
  }
  yield* tileTableEdge(guest, tiler, table.tableFooterView(guest, self));
  yield* dropTiles(guest, self, tiler.shown);
  scroll.contentSize.set(guest, self, { width: tiler.width, height: tiler.y });
}
