import {
  type Address,
  bool,
  type ClassModel,
  type Guest,
  id,
  loader,
  method,
  none,
  objcRuntime,
  sizeT,
} from "@premain/phase/guest";
import { writeWords } from "../abi/convention.ts";
import { SWIFT_CLASS_BIT } from "../abi/layout.ts";
import { isDeiniting, releaseNative, retainNative, strongCount } from "./references.ts";

export const ROOT_CLASS = "_TtCs12_SwiftObject";

/** Fills in what Objective-C reads of a class and its metaclass, apart from their superclasses. */
export function joinClassPair(
  guest: Guest,
  cls: Address,
  data: Address,
  metaclass: Address,
  metaclassData: Address,
): void {
  const [root, emptyCache] = [`OBJC_METACLASS_$_${ROOT_CLASS}`, "_objc_empty_cache"].map((name) =>
    loader(guest).systemSymbol(name),
  );
  writeWords(guest, metaclass, [root, 0, emptyCache, 0, metaclassData]);
  writeWords(guest, cls, [metaclass, 0, emptyCache, 0, data + SWIFT_CLASS_BIT]);
}

/** What lets Objective-C hold a native Swift object. libobjc has the methods that only ask the runtime. */
export const rootClass: ClassModel = {
  name: ROOT_CLASS,
  protocols: ["NSObject"],
  retain: retainNative,
  methods: () => {
    const tryRetain = method(
      [],
      bool,
      (guest, self) => !isDeiniting(guest, self) && !!retainNative(guest, self),
    );
    return {
      "-retain": method([], id, (guest, self) => retainNative(guest, self)),
      "-release": method([], none, (guest, self) => releaseNative(guest, self)),
      "-autorelease": method([], id, (guest, self) => objcRuntime(guest).autorelease(self)),
      "-retainCount": method([], sizeT, strongCount),
      "-_tryRetain": tryRetain,
      "-retainWeakReference": tryRetain,
      "-_isDeallocating": method([], bool, isDeiniting),
      "-allowsWeakReference": method([], bool, (guest, self) => !isDeiniting(guest, self)),
    };
  },
};
