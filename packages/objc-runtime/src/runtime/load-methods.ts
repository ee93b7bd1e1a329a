import {
  type Address,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestProcess,
  guestState,
  type LoadedImage,
  loader,
  none,
  objcClass,
  sel,
} from "@premain/phase/guest";
import { plannedTables } from "../handover.ts";
import { loadMethod } from "../names.ts";
import { swiftCategoryLoad } from "../wording.ts";
import { classAt, classTable } from "./classes.ts";
import { CategoryField, ClassField, STABLE_SWIFT_BIT, stringAt } from "./layout.ts";
import { methodsIn } from "./methods.ts";
import { withPool } from "./pools.ts";
import { fatal, inform } from "./reporting.ts";
import type { MethodList, RuntimeClass } from "./runtime-class.ts";
import { selectors } from "./selectors.ts";

interface ScheduledLoad {
  readonly cls: RuntimeClass;
  readonly category?: string;
  readonly imp: Address;
  readonly image: LoadedImage;
}

interface LoadQueues {
  classes: ScheduledLoad[];
  categories: ScheduledLoad[];
  /** The thread that is calling `+load` methods. */
  caller?: GuestThread;
}

const queues = guestState((): LoadQueues => ({ classes: [], categories: [] }));

function trace(guest: Guest, message: string): void {
  if (guestProcess(guest).environment.OBJC_PRINT_LOAD_METHODS === "YES") inform(guest, `LOAD: ${message}`);
}

/** `load_images`. Called from inside a `+load`, through `dlopen`, it only adds to the work of the outer call. */
export function* loadImage(guest: Guest, image: LoadedImage): GuestTask {
  const tables = plannedTables(guest).get(image.index)?.tables;
  if (!tables || tables.nonLazyClasses.length + tables.nonLazyCategories.length === 0) return;
  const pending = queues(guest);
  const { current } = guest.threads;
  while (pending.caller && pending.caller !== current) yield* guest.threads.wait(pending, "load_images");
  for (const offset of tables.nonLazyClasses) scheduleClass(guest, image.address + offset, image);
  for (const offset of tables.nonLazyCategories) scheduleCategory(guest, image.address + offset, image);
  if (pending.caller) return;
  pending.caller = current;
  try {
    yield* withPool(guest, callLoadMethods(guest, pending));
  } finally {
    pending.caller = undefined;
    guest.threads.wake(pending);
  }
}

/** A `+load` is called directly, so it is neither inherited nor overridden. */
function loadIn(
  guest: Guest,
  cls: RuntimeClass,
  isWanted: (list: MethodList) => boolean,
): Address | undefined {
  const list = cls.meta.methodLists.find(isWanted);
  return list && methodsIn(guest, cls.meta, list).find(({ name }) => name === "load")?.imp;
}

function scheduleClass(guest: Guest, address: Address, image: LoadedImage): void {
  if (classTable(guest).missing.has(address)) return;
  for (const cls of classAt(guest, address).lineage().reverse()) {
    if (cls.identity.loadScheduled) continue;
    cls.identity.loadScheduled = true;
    const imp = loadIn(guest, cls, ({ source }) => source === "own");
    if (imp === undefined) continue;
    trace(guest, `class '${cls.name}' scheduled for +load`);
    queues(guest).classes.push({ cls, imp, image: loader(guest).imageAt(cls.address) ?? image });
  }
}

function scheduleCategory(guest: Guest, address: Address, image: LoadedImage): void {
  const { memory } = guest;
  const classAddress = memory.pointer(address + CategoryField.class);
  if (classAddress === 0 || classTable(guest).missing.has(classAddress)) return;
  const cls = classAt(guest, classAddress);
  const category = stringAt(memory, address + CategoryField.name);
  if (memory.u8(classAddress + ClassField.bits) & STABLE_SWIFT_BIT) {
    const diagnostic = swiftCategoryLoad(cls.name, category, image.name);
    fatal(guest, diagnostic.message, diagnostic);
  }
  const classMethods = memory.pointer(address + CategoryField.classMethods);
  const imp = loadIn(guest, cls, (list) => list.address === classMethods && list.source === "category");
  if (imp === undefined) return;
  trace(guest, `category '${cls.name}(${category})' scheduled for +load`);
  queues(guest).categories.push({ cls, category, imp, image });
}

/** All the classes, then one pass over the categories, and again for whatever those have loaded. */
function* callLoadMethods(guest: Guest, pending: LoadQueues): GuestTask {
  const selector = selectors(guest).register("load");
  while (pending.classes.length + pending.categories.length > 0) {
    const queue = pending.classes.length > 0 ? pending.classes : pending.categories;
    for (const { cls, category, imp, image } of queue.splice(0)) {
      const load = loadMethod(cls.name, category);
      trace(guest, `${load.name}\n`);
      const call = guest.call(imp, [objcClass, sel], none, cls.address, selector);
      yield* guest.attempt({ ...load, image: image.name }, call);
    }
  }
}

export function unscheduleLoads(guest: Guest, going: LoadedImage): void {
  const pending = queues(guest);
  pending.classes = pending.classes.filter(({ image }) => image.index !== going.index);
  pending.categories = pending.categories.filter(({ image }) => image.index !== going.index);
}
