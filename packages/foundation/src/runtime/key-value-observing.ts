import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  id,
  instanceState,
  type Methods,
  method,
  none,
  objcClass,
  objcRuntime,
  ptr,
  sel,
  sizeT,
  stringConstants,
  uint64,
} from "@premain/phase/guest";
import { makeInfo } from "../collections/dictionary-storage.ts";
import { makeSet } from "../collections/set.ts";
import { textsOf } from "../strings/string-lists.ts";
import { constantString } from "../strings/string-storage.ts";
import { nsString, textMethod } from "../strings/text-methods.ts";
import { internCString } from "../support/buffers.ts";
import { failVerbatim, INCONSISTENCY, OUT_OF_RANGE } from "../support/failure.ts";
import { ask, callSystem, mapEach, send, tell } from "../support/messages.ts";
import { classNamed, classNameOf, formatPointer, identify, keepAlive, peek } from "../support/objects.ts";
import { capitalize, constant, type Part } from "../support/part.ts";
import { weakly } from "../support/record.ts";
import { makeNumber } from "../values/number.ts";
import { nullObject } from "../values/value.ts";
import { findAccessor, setterNames, splitKeyPath, valueForKey, valueForKeyPath } from "./key-value-coding.ts";

const Option = { new: 1, old: 2, initial: 4, prior: 8 } as const;
/** `NSKeyValueChange`. */
export const Change = { setting: 1, insertion: 2, removal: 3, replacement: 4 } as const;
const SUBCLASS_PREFIX = "NSKVONotifying_";

/** A change to some members of an ordered collection. */
interface IndexedChange {
  readonly kind: number;
  readonly indexes: Address;
}

interface Listener {
  will(indexed?: IndexedChange): GuestTask;
  did(): GuestTask;
}

interface Observation {
  readonly observer: Address;
  readonly path: string;
  readonly context: bigint;
  stop(): void;
}

const observed = instanceState(() => ({
  listeners: new Map<string, Set<Listener>>(),
  /** Who was told `will`, for each change that is under way. */
  pending: new Map<string, Listener[][]>(),
  observations: [] as Observation[],
}));

function* willChange(guest: Guest, object: Address, key: string, indexed?: IndexedChange): GuestTask {
  const state = peek(guest, observed, object);
  // The newest observer hears first.
  const listeners = [...(state?.listeners.get(key) ?? [])].reverse();
  state?.pending.set(key, [...(state.pending.get(key) ?? []), listeners]);
  for (const listener of listeners) yield* listener.will(indexed);
}

export function* didChange(guest: Guest, object: Address, key: string): GuestTask {
  const state = peek(guest, observed, object);
  for (const listener of state?.pending.get(key)?.pop() ?? [])
    if (state?.listeners.get(key)?.has(listener)) yield* listener.did();
}

/** Makes a change between the two messages that an app may override. */
export function* notifying(
  guest: Guest,
  object: Address,
  key: string,
  change: () => GuestTask<unknown>,
): GuestTask {
  yield* tell(guest, object, "willChangeValueForKey:", constantString(guest, key));
  yield* change();
  yield* tell(guest, object, "didChangeValueForKey:", constantString(guest, key));
}

function* notifiesAutomatically(guest: Guest, object: Address, key: string): GuestTask<boolean> {
  return yield* ask(
    guest,
    yield* send(guest, object, "class"),
    "automaticallyNotifiesObserversForKey:",
    constantString(guest, key),
  );
}

export function* notifyingAutomatically(
  guest: Guest,
  object: Address,
  key: string,
  change: () => GuestTask,
): GuestTask {
  const isObserved =
    peek(guest, observed, object)?.listeners.get(key)?.size &&
    (yield* notifiesAutomatically(guest, object, key));
  yield* isObserved ? notifying(guest, object, key, change) : change();
}

/** The setters that each notifying subclass overrides. */
const subclasses = guestState(() => new Map<string, Set<string>>());

function* addMethod(
  guest: Guest,
  className: string,
  selector: string,
  implementation: HostFunction,
): GuestTask {
  const types = internCString(
    guest,
    [implementation.returns, ...implementation.parameters].map(({ encoding }) => encoding).join(""),
  );
  const code = guest.addFunction(`-[${className} ${selector}]`, implementation);
  yield* callSystem(
    guest,
    bool,
    "class_addMethod",
    classNamed(guest, className),
    objcRuntime(guest).selector(selector),
    code,
    types,
  );
}

/** Moves an object to a subclass whose setter sends the change messages, as Foundation does. */
function* overrideSetter(guest: Guest, object: Address, key: string): GuestTask {
  const runtime = objcRuntime(guest);
  const setter = findAccessor(guest, object, setterNames(key));
  if (!setter || !(yield* notifiesAutomatically(guest, object, key))) return;
  const original = runtime.classOf(object);
  const name = subclasses(guest).has(runtime.className(original))
    ? runtime.className(original)
    : SUBCLASS_PREFIX + runtime.className(original);
  if (!subclasses(guest).has(name)) {
    subclasses(guest).set(name, new Set());
    const visible = yield* send(guest, object, "class");
    yield* callSystem(
      guest,
      none,
      "objc_registerClassPair",
      yield* callSystem(guest, ptr, "objc_allocateClassPair", original, internCString(guest, name), 0),
    );
    yield* addMethod(guest, name, "class", constant(objcClass, visible));
  }
  const overridden = subclasses(guest).get(name);
  if (!overridden?.has(setter.selector)) {
    overridden?.add(setter.selector);
    yield* addMethod(
      guest,
      name,
      setter.selector,
      method([setter.types[3]], none, (_guest, self, value) =>
        notifying(guest, self, key, function* () {
          const selector = runtime.selector(setter.selector);
          const inherited = yield* callSystem(
            guest,
            ptr,
            "class_getMethodImplementation",
            runtime.superclassOf(classNamed(guest, name)),
            selector,
          );
          yield* guest.call(inherited, [id, sel, setter.types[3]], none, self, selector, value);
        }),
      ),
    );
  }
  yield* callSystem(guest, ptr, "object_setClass", object, classNamed(guest, name));
}

/** Tells a listener of changes anywhere along a key path, or to what it depends on. Gives a function that stops. */
function* watch(
  guest: Guest,
  object: Address,
  path: string,
  listener: Listener,
  seen: readonly string[] = [],
): GuestTask<() => void> {
  if (object === 0 || seen.includes(path)) return () => {};
  const [key, rest] = splitKeyPath(path);
  let stopRest = (): void => {};
  function* followRest(): GuestTask {
    stopRest();
    if (rest !== undefined)
      stopRest = yield* watch(guest, yield* valueForKey(guest, object, key), rest, listener);
  }
  const link: Listener = {
    will: (indexed) => listener.will(rest === undefined && seen.length === 0 ? indexed : undefined),
    *did() {
      yield* followRest();
      yield* listener.did();
    },
  };
  const { listeners } = observed(guest, object);
  listeners.set(key, (listeners.get(key) ?? new Set()).add(link));
  yield* overrideSetter(guest, object, key);
  yield* followRest();
  const affecting = yield* send(
    guest,
    yield* send(guest, object, "class"),
    "keyPathsForValuesAffectingValueForKey:",
    constantString(guest, key),
  );
  const stops = yield* mapEach(yield* textsOf(guest, affecting), (other) =>
    watch(guest, object, other, link, [...seen, path]),
  );
  return () => {
    listeners.get(key)?.delete(link);
    for (const stop of [stopRest, ...stops]) stop();
  };
}

function* addObserver(
  guest: Guest,
  self: Address,
  observer: Address,
  path: string,
  options: number,
  context: bigint,
): GuestTask {
  const target = weakly(guest, observer);
  const underWay: { old: Address; indexed?: IndexedChange }[] = [];
  function* current(option: number, indexed?: IndexedChange): GuestTask<Address> {
    // An insertion has no old members, and a removal no new ones.
    if (!(options & option) || indexed?.kind === (option === Option.old ? Change.insertion : Change.removal))
      return 0;
    const value = yield* valueForKeyPath(guest, self, path);
    return indexed
      ? yield* send(guest, value, "objectsAtIndexes:", indexed.indexes)
      : keepAlive(guest, value || nullObject(guest));
  }
  const report = (
    values: Record<string, Address>,
    { kind, indexes }: IndexedChange = { kind: Change.setting, indexes: 0 },
  ): GuestTask =>
    objcRuntime(guest).send(
      target(),
      "observeValueForKeyPath:ofObject:change:context:",
      [id, id, id, uint64],
      none,
      constantString(guest, path),
      self,
      makeInfo(guest, { kind: makeNumber(guest, kind), indexes, ...values }),
      context,
    );
  /** A setter that carries out an indexed change is not reported as well. */
  const isCovered = (): boolean => underWay.some(({ indexed }) => indexed);
  const listener: Listener = {
    *will(indexed) {
      const old = yield* current(Option.old, indexed);
      if (options & Option.prior && !isCovered())
        yield* report({ old, notificationIsPrior: makeNumber(guest, true) }, indexed);
      underWay.push({ old, indexed });
    },
    *did() {
      const { old = 0, indexed } = underWay.pop() ?? {};
      if (!isCovered()) yield* report({ new: yield* current(Option.new, indexed), old }, indexed);
    },
  };
  observed(guest, self).observations.push({
    observer,
    path,
    context,
    stop: yield* watch(guest, self, path, listener),
  });
  if (options & Option.initial) yield* report({ new: yield* current(Option.new) });
}

function removeObserver(
  guest: Guest,
  self: Address,
  observer: Address,
  path: string,
  context?: bigint,
): void {
  const { observations } = observed(guest, self);
  const index = observations.findLastIndex(
    (each) => each.observer === observer && each.path === path && (context ?? each.context) === each.context,
  );
  const name = (object: Address): string =>
    `<${classNameOf(guest, object).replace(SUBCLASS_PREFIX, "")} ${formatPointer(object)}>`;
  if (index < 0)
    failVerbatim(
      OUT_OF_RANGE,
      `Cannot remove an observer ${name(observer)} for the key path "${path}" from ${name(self)} because it is not registered as an observer.`,
    );
  observations.splice(index, 1)[0].stop();
}

function observingMethods(): Methods {
  return {
    "-addObserver:forKeyPath:options:context:": textMethod([id, nsString, sizeT, uint64], none, addObserver),
    "-removeObserver:forKeyPath:": textMethod([id, nsString], none, removeObserver),
    "-removeObserver:forKeyPath:context:": textMethod([id, nsString, uint64], none, removeObserver),
    "-willChangeValueForKey:": textMethod([nsString], none, willChange),
    "-willChange:valuesAtIndexes:forKey:": textMethod(
      [sizeT, id, nsString],
      none,
      (guest, self, kind, indexes, key) => willChange(guest, self, key, { kind, indexes }),
    ),
    "-didChange:valuesAtIndexes:forKey:": textMethod(
      [sizeT, id, nsString],
      none,
      (guest, self, _kind, _indexes, key) => didChange(guest, self, key),
    ),
    "-didChangeValueForKey:": textMethod([nsString], none, didChange),
    "-observeValueForKeyPath:ofObject:change:context:": textMethod([nsString], none, (guest, self, path) =>
      failVerbatim(
        INCONSISTENCY,
        `<${identify(guest, self)}>: An -observeValueForKeyPath:ofObject:change:context: message was received but not handled.\nKey path: ${path}`,
      ),
    ),
    "+automaticallyNotifiesObserversForKey:": textMethod([nsString], bool, function* (guest, cls, key) {
      const specific = findAccessor(guest, cls, [`automaticallyNotifiesObserversOf${capitalize(key)}`]);
      return !specific || (yield* ask(guest, cls, specific.selector));
    }),
    "+keyPathsForValuesAffectingValueForKey:": textMethod([nsString], id, (guest, cls, key) => {
      const specific = findAccessor(guest, cls, [`keyPathsForValuesAffecting${capitalize(key)}`]);
      return specific ? send(guest, cls, specific.selector) : makeSet(guest, []);
    }),
  };
}

export const keyValueObservingPart: Part = {
  classes: [{ name: "NSObject", category: "NSKeyValueObserving", methods: observingMethods }],
  exports: stringConstants({
    NSKeyValueChangeKindKey: "kind",
    NSKeyValueChangeNewKey: "new",
    NSKeyValueChangeOldKey: "old",
    NSKeyValueChangeIndexesKey: "indexes",
    NSKeyValueChangeNotificationIsPriorKey: "notificationIsPrior",
  }),
};
