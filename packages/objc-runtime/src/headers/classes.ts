import {
  type Address,
  blocks,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  hostVariable,
  id,
  int,
  loader,
  none,
  objcClass,
  ptr,
  sizeT,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { plannedTables } from "../handover.ts";
import { flushAllCaches } from "../runtime/caches.ts";
import {
  classAt,
  classOf,
  classTable,
  createClass,
  removeClass,
  setSuperclass,
  slideIvars,
} from "../runtime/classes.ts";
import { ReadOnlyField } from "../runtime/layout.ts";
import { alignedInstanceSize, completeLayout } from "../runtime/objects.ts";
import { callerAddress } from "../runtime/pools.ts";
import { noteClassListing, notePlaceholder, probeClass } from "../runtime/probes.ts";
import { protocols } from "../runtime/protocols.ts";
import { assume, fatal, inform } from "../runtime/reporting.ts";
import type { RuntimeClass } from "../runtime/runtime-class.ts";
import { allSystemClasses, classNamed, libraryOfClass } from "../runtime/system-classes.ts";
import { frameworksOfClass } from "../runtime/system-names.ts";
import { copyOut } from "./copy-out.ts";

/** `OBJC_DYNAMIC_CLASSES`. */
const DYNAMIC_CLASSES = -1;

const state = guestState(() => ({
  /** Strings that the runtime hands out and never frees. */
  strings: new Map<string, Address>(),
  versions: new WeakMap<RuntimeClass, number>(),
  /** From `objc_setHook_getClass`. */
  getClassHook: 0,
}));

export function lastingString(guest: Guest, text: string): Address {
  const { strings } = state(guest);
  const address = strings.get(text) ?? guest.heap.allocateString(text);
  strings.set(text, address);
  return address;
}

function className(guest: Guest, cls: RuntimeClass | undefined): Address {
  if (cls && cls.name === cls.identity.storedName)
    return guest.memory.pointer(cls.readOnly + ReadOnlyField.name);
  return lastingString(guest, cls?.name ?? "nil");
}

function* getClass(guest: Guest, name: Address): GuestTask<Address> {
  if (name === 0) return 0;
  const found = probeClass(guest, guest.memory.cString(name))?.address;
  const hook = state(guest).getClassHook;
  if (found !== undefined || hook === 0) return found ?? 0;
  const result = guest.heap.allocate(8);
  const cls = (yield* guest.call(hook, [ptr, ptr], bool, name, result)) ? guest.memory.pointer(result) : 0;
  guest.heap.free(result);
  return cls;
}

/** The program's classes come first, so that a search through them all is seen to be one before it reaches the system's. */
function listClasses(guest: Guest): Address[] {
  const classes = [...classTable(guest).listed, ...allSystemClasses(guest).map(({ address }) => address)];
  noteClassListing(guest);
  guest.work("class-list", classes.length);
  assume(
    guest,
    "The list of all classes has only those system classes that are modelled or that the program names",
  );
  return classes;
}

function classesOfImage(guest: Guest, header: Address): RuntimeClass[] {
  const image = header === DYNAMIC_CLASSES ? undefined : loader(guest).imageAt(header);
  const classes = [...classTable(guest).listed].filter((cls) => loader(guest).imageAt(cls) === image);
  guest.work("class-list", classes.length);
  return classes.map((cls) => classAt(guest, cls));
}

function imageName(guest: Guest, cls: RuntimeClass): Address {
  if (cls.identity.origin === "dynamic") return 0;
  const { images } = loader(guest);
  const path = cls.isSystem
    ? (libraryOfClass(guest, cls.name) ??
      frameworksOfClass(cls.name).flatMap((name) => images.find((image) => image.name === name) ?? [])[0]
        ?.path)
    : loader(guest).imageAt(cls.address)?.path;
  if (path === undefined) assume(guest, `The system class ${cls.name} is assumed to be in libobjc`);
  return lastingString(guest, path ?? "/usr/lib/libobjc.A.dylib");
}

function copyClassNames(guest: Guest, header: Address | undefined, count: Address): Address {
  const classes = header ? classesOfImage(guest, header) : [];
  return copyOut(
    guest,
    classes.map((cls) => className(guest, cls)),
    count,
  );
}

function headerAt(guest: Guest, path: Address): Address | undefined {
  const text = path === 0 ? undefined : guest.memory.cString(path);
  return loader(guest).images.find((image) => image.path === text)?.address;
}

function* enumerateClasses(
  guest: Guest,
  image: Address,
  prefix: Address,
  protocol: Address,
  ancestor: Address,
  block: Address,
): GuestTask {
  const header = image === 0 ? loader(guest).imageAt(callerAddress(guest))?.address : image;
  if (header === undefined || (header !== DYNAMIC_CLASSES && !loader(guest).imageAt(header))) {
    unmodelled("objc_enumerateClasses with a handle from dlopen");
  }
  const start = prefix === 0 ? "" : guest.memory.cString(prefix);
  const stop = guest.heap.allocate(1);
  for (const cls of classesOfImage(guest, header)) {
    if (!cls.name.startsWith(start) || (ancestor !== 0 && !cls.superclass?.inheritsFrom(ancestor))) continue;
    if (protocol !== 0 && !cls.ancestor((candidate) => protocols(guest).conforms(candidate, protocol)))
      continue;
    yield* blocks(guest).invoke(block, [objcClass, ptr], none, cls.address, stop);
    if (guest.memory.u8(stop)) break;
  }
  guest.heap.free(stop);
}

function allocateClassPair(guest: Guest, superclass: Address, name: Address, extraBytes: number): Address {
  const text = guest.memory.cString(name);
  const parent = superclass === 0 ? undefined : classAt(guest, superclass);
  if (classNamed(guest, text) || parent?.isMeta || parent?.identity.underConstruction) return 0;
  const cls = createClass(guest, { name: text, superclass: parent, origin: "dynamic", extraBytes });
  cls.identity.underConstruction = true;
  return cls.address;
}

function registerClassPair(guest: Guest, address: Address): void {
  const { identity, name } = classAt(guest, address);
  if (!identity.underConstruction) {
    const problem =
      identity.origin === "dynamic"
        ? "was already registered"
        : "was not allocated with objc_allocateClassPair";
    inform(guest, `objc_registerClassPair: class '${name}' ${problem}!`);
    return;
  }
  identity.underConstruction = false;
  const { named, listed } = classTable(guest);
  listed.add(address);
  if (!named.has(identity.storedName)) named.set(identity.storedName, address);
}

export const classFunctions: Exports = {
  objc_getClass: hostFunction([ptr], objcClass, getClass),
  objc_lookUpClass: hostFunction([ptr], objcClass, getClass),
  objc_getMetaClass: hostFunction([ptr], objcClass, function* (guest, name) {
    const cls = yield* getClass(guest, name);
    return cls && classAt(guest, cls).meta.address;
  }),
  objc_getRequiredClass: hostFunction([ptr], objcClass, function* (guest, name) {
    return (
      (yield* getClass(guest, name)) ||
      fatal(guest, `link error: class '${guest.memory.cString(name)}' not found.`)
    );
  }),
  objc_setHook_getClass: hostFunction([ptr, ptr], none, (guest, hook, previous) => {
    const findNothing = (): Address =>
      guest.addFunction(
        "empty_getClass",
        hostFunction([], bool, () => false),
      );
    guest.memory.setPointer(previous, state(guest).getClassHook || findNothing());
    state(guest).getClassHook = hook;
  }),
  objc_getClassList: hostFunction([ptr, int], int, (guest, buffer, capacity) => {
    const classes = listClasses(guest);
    const stored = buffer === 0 ? [] : classes.slice(0, Math.max(0, capacity));
    for (const [index, cls] of stored.entries()) guest.memory.setPointer(buffer + index * 8, cls);
    return classes.length;
  }),
  objc_copyClassList: hostFunction([ptr], ptr, (guest, count) => copyOut(guest, listClasses(guest), count)),
  objc_enumerateClasses: hostFunction([ptr, ptr, id, objcClass, ptr], none, enumerateClasses),
  objc_copyImageNames: hostFunction([ptr], ptr, (guest, count) => {
    const images = loader(guest).images.filter(({ index }) => plannedTables(guest).has(index));
    return copyOut(
      guest,
      images.map(({ path }) => lastingString(guest, path)),
      count,
    );
  }),
  objc_copyClassNamesForImage: hostFunction([ptr, ptr], ptr, (guest, path, count) =>
    copyClassNames(guest, headerAt(guest, path), count),
  ),
  objc_copyClassNamesForImageHeader: hostFunction([ptr, ptr], ptr, copyClassNames),

  class_getName: hostFunction([objcClass], ptr, (guest, cls) =>
    className(guest, cls === 0 ? undefined : classAt(guest, cls)),
  ),
  object_getClassName: hostFunction([id], ptr, (guest, object) =>
    className(guest, object === 0 ? undefined : classOf(guest, object)),
  ),
  class_getImageName: hostFunction(
    [objcClass],
    ptr,
    (guest, cls) => cls && imageName(guest, classAt(guest, cls)),
  ),
  class_isMetaClass: hostFunction([objcClass], bool, (guest, cls) => cls !== 0 && classAt(guest, cls).isMeta),
  class_getSuperclass: hostFunction([objcClass], objcClass, (guest, address) => {
    const cls = address === 0 ? undefined : classAt(guest, address);
    notePlaceholder(guest, cls);
    return cls?.superclass?.address ?? 0;
  }),
  class_setSuperclass: hostFunction([objcClass, objcClass], objcClass, (guest, address, replacement) => {
    const cls = classAt(guest, address);
    const superclass = classAt(guest, replacement);
    if (superclass.inheritsFrom(address)) fatal(guest, "Memory corruption in class list.");
    const previous = cls.superclass?.address ?? 0;
    setSuperclass(guest, cls, superclass);
    flushAllCaches(guest);
    return previous;
  }),
  class_getInstanceSize: hostFunction([objcClass], sizeT, function* (guest, address) {
    if (address === 0) return 0;
    const cls = classAt(guest, address);
    yield* completeLayout(guest, cls);
    return alignedInstanceSize(guest, cls);
  }),
  // A metaclass that has not been given a version reports 7.
  class_getVersion: hostFunction([objcClass], int, (guest, address) => {
    const cls = address === 0 ? undefined : classAt(guest, address);
    return cls ? (state(guest).versions.get(cls) ?? (cls.isMeta ? 7 : 0)) : 0;
  }),
  class_setVersion: hostFunction([objcClass, int], none, (guest, cls, version) => {
    if (cls !== 0) state(guest).versions.set(classAt(guest, cls), version);
  }),

  objc_allocateClassPair: hostFunction([objcClass, ptr, sizeT], objcClass, allocateClassPair),
  objc_registerClassPair: hostFunction([objcClass], none, registerClassPair),
  objc_disposeClassPair: hostFunction([objcClass], none, (guest, address) => {
    const { identity, name } = classAt(guest, address);
    if (identity.origin === "dynamic") removeClass(guest, address);
    else
      inform(guest, `objc_disposeClassPair: class '${name}' was not allocated with objc_allocateClassPair!`);
  }),
  _objc_flush_caches: hostFunction([objcClass], none, flushAllCaches),
  _objc_realizeClassFromSwift: hostFunction([objcClass, ptr], objcClass, (guest, address, previously) => {
    if (previously !== address)
      unmodelled("_objc_realizeClassFromSwift for a class that Swift has built or moved");
    const cls = classAt(guest, address);
    cls.identity.awaitsSwift = false;
    slideIvars(guest.memory, cls);
    return address;
  }),

  // An isa is a plain pointer here, and no pointer is tagged.
  objc_debug_isa_class_mask: hostVariable(uint64, () => 0x0000_7fff_ffff_fff8n),
  objc_debug_taggedpointer_mask: hostVariable(uint64, () => 0n),
};
