import {
  type Address,
  assume,
  block,
  bool,
  foundation,
  type Guest,
  type GuestTask,
  type InstanceState,
  id,
  instanceState,
  long,
  type Methods,
  method,
  none,
  objcRuntime,
  type Rect,
} from "@premain/phase/guest";
import { screenBounds } from "../application/device.ts";
import { isEmpty } from "../graphics/geometry.ts";
import { checkLimit } from "../support/limits.ts";
import { callOptional, callRequired, completionOf, runBlock, tell } from "../support/messages.ts";
import { each, type Properties, properties, weak } from "../support/properties.ts";
import { insertSubview } from "../views/hierarchy.ts";
import { afterCommit, boundsOf, isConstrained, needLayout, place, view } from "../views/view-state.ts";
import { indexPath, type Position, positionOf } from "./index-paths.ts";
import { recycle } from "./reuse.ts";

export const CELL = "cell";

/** What tables and collection views have in common. */
export const list: Properties<{ dataSource: Address }> = properties({
  dataSource: weak(),
  ...each("prefetchDataSource dragDelegate dropDelegate", weak()),
});

/** A cell, or a header or another kind of view, that is on screen. */
export interface Tile extends Position {
  readonly kind: string;
  readonly view: Address;
}

interface Contents {
  /** The number of items in each section. Absent until the data source is asked. */
  counts?: number[];
  tiles: Map<string, Tile>;
  selected: Position[];
}

export const contentsOf: InstanceState<Contents> = instanceState(
  (): Contents => ({ tiles: new Map(), selected: [] }),
  ({ tiles }) => [...tiles.values()].map((tile) => tile.view),
);

export const tileKey = (kind: string, { section, item }: Position): string => `${kind} ${section} ${item}`;

export function* itemCounts(guest: Guest, self: Address): GuestTask<readonly number[]> {
  const contents = contentsOf(guest, self);
  if (contents.counts !== undefined) return contents.counts;
  // A data source that asks the list about itself from inside these calls is told what is known so far.
  const counts: number[] = [];
  contents.counts = counts;
  const source = list.dataSource(guest, self);
  const [sectionsSelector, itemsSelector] = objcRuntime(guest).isKindOf(self, "UITableView")
    ? ["numberOfSectionsInTableView:", "tableView:numberOfRowsInSection:"]
    : ["numberOfSectionsInCollectionView:", "collectionView:numberOfItemsInSection:"];
  const sections =
    source === 0 ? 0 : ((yield* callOptional(guest, source, sectionsSelector, [id], long, self)) ?? 1);
  checkLimit("sections in a list", sections);
  while (counts.length < sections)
    counts.push(
      Math.max(0, yield* callRequired(guest, source, itemsSelector, [id, long], long, self, counts.length)),
    );
  return counts;
}

/** The part of the content that is on screen. */
export function viewport(guest: Guest, self: Address): Rect {
  const bounds = boundsOf(guest, self);
  if (!isEmpty(bounds) || !isConstrained(guest, self)) return bounds;
  assume(
    guest,
    "Constraints are not solved, so a list that only they give a size is taken to fill the screen.",
  );
  return { origin: bounds.origin, size: screenBounds(guest).size };
}

/** Takes the tiles off screen whose keys are not in `kept`. */
export function* dropTiles(guest: Guest, self: Address, kept: ReadonlySet<string> = new Set()): GuestTask {
  const { tiles } = contentsOf(guest, self);
  for (const [key, tile] of [...tiles]) {
    if (kept.has(key) || !tiles.delete(key)) continue;
    yield* tell(guest, objcRuntime(guest).autorelease(tile.view), "removeFromSuperview");
    recycle(guest, self, tile.kind, tile.view);
  }
}

/** Shows a tile in a frame, and asks `make` for its view unless it is on screen already. Gives a view that is new. */
export function* showTile(
  guest: Guest,
  self: Address,
  kind: string,
  position: Position,
  frame: Rect,
  make: () => GuestTask<Address>,
): GuestTask<Address> {
  const { tiles } = contentsOf(guest, self);
  const key = tileKey(kind, position);
  const existing = tiles.get(key)?.view;
  const shown = existing ?? (yield* make());
  if (shown === 0) return 0;
  if (!tiles.has(key)) tiles.set(key, { ...position, kind, view: objcRuntime(guest).retain(shown) });
  checkLimit("cells on screen", tiles.size);
  yield* place(guest, shown, frame);
  if (view.superview(guest, shown) !== self) yield* insertSubview(guest, self, shown);
  return existing === undefined ? shown : 0;
}

export function* reload(guest: Guest, self: Address): GuestTask {
  contentsOf(guest, self).counts = undefined;
  yield* dropTiles(guest, self);
  yield* needLayout(guest, self);
}

const cellsOf = (guest: Guest, self: Address): Tile[] =>
  [...contentsOf(guest, self).tiles.values()]
    .filter(({ kind }) => kind === CELL)
    .sort((a, b) => a.section - b.section || a.item - b.item);

function* indexPaths(guest: Guest, positions: readonly Position[]): GuestTask<Address> {
  const paths: Address[] = [];
  for (const position of positions) paths.push(yield* indexPath(guest, position));
  return foundation(guest).array(paths);
}

/** The methods that differ between a table and a collection view only in saying `Row` or `Item`. */
export function listMethods(noun: "Row" | "Item"): Methods {
  return {
    "-reloadData": method([], none, reload),
    // As on a device, a list has its own setter, so swizzling it leaves other scroll views alone.
    "-setDelegate:": method([id], none, (guest, self, delegate) => {
      const owner = noun === "Row" ? "UITableView" : "UICollectionView";
      return objcRuntime(guest).sendSuper(self, owner, "setDelegate:", [id], none, delegate);
    }),
    "-setDataSource:": method([id], none, (guest, self, source) => {
      list.dataSource.set(guest, self, source);
      return reload(guest, self);
    }),
    "-numberOfSections": method([], long, function* (guest, self) {
      return (yield* itemCounts(guest, self)).length;
    }),
    [`-numberOf${noun}sInSection:`]: method([long], long, function* (guest, self, section) {
      return (yield* itemCounts(guest, self))[section] ?? 0;
    }),
    "-visibleCells": method([], id, (guest, self) =>
      foundation(guest).array(cellsOf(guest, self).map((tile) => tile.view)),
    ),
    [`-indexPathsForVisible${noun}s`]: method([], id, (guest, self) =>
      indexPaths(guest, cellsOf(guest, self)),
    ),
    [`-cellFor${noun}AtIndexPath:`]: method([id], id, function* (guest, self, path) {
      return contentsOf(guest, self).tiles.get(tileKey(CELL, yield* positionOf(guest, path)))?.view ?? 0;
    }),
    "-indexPathForCell:": method([id], id, function* (guest, self, cell) {
      const tile = cellsOf(guest, self).find((candidate) => candidate.view === cell);
      return tile ? yield* indexPath(guest, tile) : 0;
    }),
    [`-select${noun}AtIndexPath:animated:scrollPosition:`]: method(
      [id, bool, long],
      none,
      function* (guest, self, path) {
        contentsOf(guest, self).selected = path === 0 ? [] : [yield* positionOf(guest, path)];
      },
    ),
    [`-deselect${noun}AtIndexPath:animated:`]: method([id, bool], none, function* (guest, self, path) {
      const key = path === 0 ? "" : tileKey(CELL, yield* positionOf(guest, path));
      contentsOf(guest, self).selected = contentsOf(guest, self).selected.filter(
        (position) => tileKey(CELL, position) !== key,
      );
    }),
    [`-indexPathsForSelected${noun}s`]: method([], id, (guest, self) =>
      indexPaths(guest, contentsOf(guest, self).selected),
    ),
    [`-scrollTo${noun}AtIndexPath:atScrollPosition:animated:`]: method([id, long, bool], none, (guest) =>
      assume(guest, "A list is taken to stay where it is when it is told to scroll to an index path."),
    ),
    // An update reloads everything, and does not check the new counts against the changes.
    [`-move${noun}AtIndexPath:toIndexPath:`]: method([id, id], none, reload),
    ...Object.fromEntries(
      ["insert", "delete", "reload"].flatMap((verb) =>
        [`${verb}Sections:`, `${verb}${noun}sAtIndexPaths:`].map((selector) =>
          noun === "Row"
            ? [`-${selector}withRowAnimation:`, method([id, long], none, reload)]
            : [`-${selector}`, method([id], none, reload)],
        ),
      ),
    ),
    "-performBatchUpdates:completion:": method(
      [block, block],
      none,
      function* (guest, _self, updates, completion) {
        yield* runBlock(guest, updates);
        afterCommit(guest).push(yield* completionOf(guest, completion));
      },
    ),
  };
}
