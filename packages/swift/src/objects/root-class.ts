import { bool, type ClassModel, id, method, none, objcRuntime, sizeT } from "@premain/phase/guest";
import { isDeiniting, releaseNative, retainNative, strongCount } from "./references.ts";

export const ROOT_CLASS = "_TtCs12_SwiftObject";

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
