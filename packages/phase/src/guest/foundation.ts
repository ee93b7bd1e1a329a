import type { Diagnostic } from "../diagnostic.ts";
import { type Address, type CType, double, type StructType, sizeT, struct } from "./c-types.ts";
import { type GuestTask, type Service, service } from "./guest.ts";
import { type Exports, hostVariable } from "./host-function.ts";
import { id } from "./objc.ts";

export interface Point {
  x: number;
  y: number;
}
export interface Size {
  width: number;
  height: number;
}
export interface Rect {
  origin: Point;
  size: Size;
}
export interface Range {
  location: number;
  length: number;
}

export const cgPoint: StructType<Point> = struct("CGPoint", { x: double, y: double });
export const cgSize: StructType<Size> = struct("CGSize", { width: double, height: double });
export const cgRect: StructType<Rect> = struct("CGRect", { origin: cgPoint, size: cgSize });
export const nsRange: StructType<Range> = struct("_NSRange", { location: sizeT, length: sizeT });

/** `NSNotFound`, as `long` and `sizeT` carry it. */
export const NOT_FOUND: number = 2 ** 63;

/**
 * Foundation's value objects as plain data. `null` is `NSNull`, and a `number` with no fraction is an
 * integer. A `bigint` is an integer too, and is what reading gives beyond 2^53.
 */
export type PlainValue =
  | string
  | number
  | bigint
  | boolean
  | null
  | Date
  | Uint8Array
  | readonly PlainValue[]
  | { readonly [key: string]: PlainValue | undefined };

/** `CFRunLoopActivity`. */
export const RunLoopActivity = {
  entry: 1,
  beforeTimers: 2,
  beforeSources: 4,
  beforeWaiting: 32,
  afterWaiting: 64,
  exit: 128,
} as const;

/** The main thread's run loop. Host work runs in the common modes, inside an autorelease pool. */
export interface MainRunLoop {
  /**
   * Runs the default mode, with the main queue, until `done` (true) or a deadline on the clock (false).
   * `done` is asked at the start of each pass, and again after the before-waiting observers.
   */
  runUntil(done: () => boolean, deadline?: number): GuestTask<boolean>;
  /** Observers run by rising `order`; Core Animation commits at 2,000,000. Returns a function that removes it. */
  observe(activities: number, order: number, observer: (activity: number) => GuestTask): () => void;
  /** Runs `work` in the next pass, or `delay` seconds from now. Returns a function that cancels it. */
  schedule(work: () => GuestTask, delay?: number): () => void;
  /** Makes the loop take another pass, as `CFRunLoopWakeUp` does. */
  wake(): void;
}

/**
 * What Foundation offers to the models built on it. Everything else goes by messages: key-value coding
 * finds a model's own accessors, and a subclass of `NSCoder` that has `containsValueForKey:` and the
 * object, bool, int64 and double `decode…ForKey:` methods inherits the other keyed ones.
 *
 * New objects are autoreleased. Reading is a task, since the object may be of an app's own subclass.
 * Nil reads as empty, or as zero.
 */
export interface Foundation {
  string(text: string): Address;
  /** The one immortal string with this text. It needs no pool, and may be asked for while binding. */
  constantString(text: string): Address;
  number(value: number | bigint | boolean): Address;
  data(bytes: Uint8Array): Address;
  /** Collections retain their members. Each of these throws if given nil. */
  array(items: Iterable<Address>, mutable?: boolean): Address;
  set(items: Iterable<Address>, mutable?: boolean): GuestTask<Address>;
  /** A `string` key becomes an `NSString`. */
  dictionary(entries: Iterable<readonly [Address | string, Address]>, mutable?: boolean): GuestTask<Address>;
  /** An `NSValue` that holds a struct. */
  box<T>(type: CType<T>, value: T): Address;
  fromPlain(value: PlainValue): Address;

  textOf(string: Address): GuestTask<string>;
  numberOf(number: Address): GuestTask<number>;
  bytesOf(data: Address): GuestTask<Uint8Array>;
  /** A snapshot of an array, a set or an ordered set. The members are not retained. */
  itemsOf(collection: Address): GuestTask<Address[]>;
  entriesOf(dictionary: Address): GuestTask<[key: Address, value: Address][]>;
  unbox<T>(type: CType<T>, value: Address): GuestTask<T>;
  /** `undefined` for nil, and for anything that holds an object of another kind. */
  toPlain(object: Address): GuestTask<PlainValue | undefined>;
  /** What `%@` prints. */
  describe(object: Address): GuestTask<string>;

  /** Throws an `NSException`. If nothing catches it, the launch ends with `diagnostic` as its finding. */
  raise(name: string, reason: string, diagnostic?: Diagnostic): GuestTask<never>;
  /** Writes a line as `NSLog` does. */
  log(message: string): void;
  /** Posts to the default center. */
  post(name: string, object: Address, userInfo?: Address): GuestTask;
  readonly mainRunLoop: MainRunLoop;
}

export const foundation: Service<Foundation> = service("foundation");

/** Exported `NSString *const` variables. In a list, each one's text is its own name. */
export function stringConstants(constants: readonly string[] | Readonly<Record<string, string>>): Exports {
  const entries: [string, string][] = Array.isArray(constants)
    ? constants.map((name) => [name, name])
    : Object.entries(constants);
  return Object.fromEntries(
    entries.map(([name, text]) => [
      name,
      hostVariable(id, (guest) => foundation(guest).constantString(text)),
    ]),
  );
}
