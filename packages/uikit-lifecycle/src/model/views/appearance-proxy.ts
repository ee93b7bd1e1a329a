import {
  type Address,
  bool,
  type ClassModel,
  foundation,
  type Guest,
  type GuestTask,
  guestState,
  id,
  type Methods,
  method,
  none,
  objcClass,
  objcRuntime,
  sel,
  unmodelled,
  VaList,
  varargs,
} from "@premain/phase/guest";
import { newObject, send, shared, tell } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { objectList } from "../support/object-list.ts";
import { flag, properties, value, wasSetExplicitly } from "../support/properties.ts";
import { lineage, viewLinks } from "./view-state.ts";

/** A proxy, with the names of the class that it customizes and of the containers that it asks for, innermost first. */
interface Customization {
  readonly proxy: Address;
  readonly target: string;
  readonly containers: readonly string[];
}

const customizations = guestState((): Customization[] => []);
const invocations = objectList();
const links = properties({ customizedClass: value(objcClass, 0), hasAppearance: flag() });

function proxyFor(guest: Guest, cls: Address, containerClasses: readonly Address[] = []): Address {
  const [target, ...containers] = [cls, ...containerClasses].map((each) =>
    objcRuntime(guest).className(each),
  );
  return shared(guest, `appearance ${target} ${containers}`, () => {
    const proxy = newObject(guest, "_UIAppearance");
    links.customizedClass.set(guest, proxy, cls);
    customizations(guest).push({ proxy, target, containers });
    return proxy;
  });
}

function isContainedIn(guest: Guest, self: Address, containers: readonly string[]): boolean {
  const around = lineage(guest, self).flatMap((step) => [step, viewLinks.owningController(guest, step)]);
  let matched = 0;
  for (const candidate of around.slice(1)) {
    if (matched < containers.length && objcRuntime(guest).isKindOf(candidate, containers[matched])) matched++;
  }
  return matched === containers.length;
}

/** Replays what the proxies recorded, the most general first, as a view first enters a window. */
export function* applyAppearance(guest: Guest, self: Address): GuestTask {
  if (customizations(guest).length === 0 || links.hasAppearance(guest, self)) return;
  links.hasAppearance.set(guest, self, true);
  const objc = objcRuntime(guest);
  const classes: string[] = [];
  for (let cls = objc.classOf(self); cls !== 0; cls = objc.superclassOf(cls))
    classes.unshift(objc.className(cls));
  const matching = customizations(guest)
    .filter(({ target, containers }) => classes.includes(target) && isContainedIn(guest, self, containers))
    .sort(
      (a, b) =>
        a.containers.length - b.containers.length || classes.indexOf(a.target) - classes.indexOf(b.target),
    );
  const wanted: Address[] = [];
  for (const invocation of matching.flatMap(({ proxy }) => invocations(guest, proxy))) {
    const setter = objc.selectorName(yield* send(guest, invocation, "selector", [], sel));
    if (!wasSetExplicitly(guest, self, setter)) wanted.push(invocation);
  }
  for (const invocation of wanted) yield* tell(guest, invocation, "invokeWithTarget:", self);
}

export const appearanceMethods = (): Methods => ({
  "+appearance": method([], id, (guest, cls) => proxyFor(guest, cls)),
  "+appearanceWhenContainedInInstancesOfClasses:": method([id], id, function* (guest, cls, containers) {
    return proxyFor(guest, cls, yield* foundation(guest).itemsOf(containers));
  }),
  "+appearanceWhenContainedIn:": method([objcClass, varargs], id, (guest, cls, first, rest) => {
    const list = new VaList(guest.memory, rest);
    const containers: Address[] = [];
    for (let next = first; next !== 0; next = list.next(objcClass)) containers.push(next);
    return proxyFor(guest, cls, containers);
  }),
});

/** A getter reads back from a stand-in that has been sent every setter. */
function* answerGetter(guest: Guest, self: Address, invocation: Address): GuestTask {
  const standIn = newObject(guest, links.customizedClass(guest, self));
  for (const setter of [...invocations(guest, self), invocation])
    yield* tell(guest, setter, "invokeWithTarget:", standIn);
}

export const appearanceProxyClass: ClassModel = modelClass("_UIAppearance", "NSObject", {
  methods: () => ({
    "-respondsToSelector:": method([sel], bool, (guest, self, selector) =>
      send(guest, links.customizedClass(guest, self), "instancesRespondToSelector:", [sel], bool, selector),
    ),
    "-methodSignatureForSelector:": method([sel], id, function* (guest, self, selector) {
      const objc = objcRuntime(guest);
      const cls = links.customizedClass(guest, self);
      const signature = yield* send(guest, cls, "instanceMethodSignatureForSelector:", [sel], id, selector);
      return signature || unmodelled(`-[${objc.className(cls)} ${objc.selectorName(selector)}]`);
    }),
    "-forwardInvocation:": method([id], none, function* (guest, self, invocation) {
      const name = objcRuntime(guest).selectorName(yield* send(guest, invocation, "selector", [], sel));
      if (!name.startsWith("set")) return yield* answerGetter(guest, self, invocation);
      yield* tell(guest, invocation, "retainArguments");
      invocations.insert(guest, self, invocation);
    }),
  }),
});
