import {
  type Address,
  type Guest,
  type GuestTask,
  hostFunction,
  immediately,
  type LibraryModel,
  loader,
  none,
  objcRuntime,
  provide,
} from "@premain/phase/guest";
import { nsObject, swiftObject } from "./classes/ns-object.ts";
import { protocolClass, systemObjectClasses } from "./classes/system-objects.ts";
import { arcFunctions } from "./headers/arc.ts";
import { classLookupFunctions } from "./headers/class-lookup.ts";
import { classFunctions } from "./headers/classes.ts";
import { exceptionFunctions } from "./headers/exceptions.ts";
import { ivarFunctions } from "./headers/ivars.ts";
import { messageFunctions } from "./headers/message.ts";
import { methodFunctions } from "./headers/methods.ts";
import { objectFunctions } from "./headers/objects.ts";
import { propertyFunctions } from "./headers/properties.ts";
import { protocolFunctions } from "./headers/protocols.ts";
import { shortcutFunctions } from "./headers/shortcuts.ts";
import { releaseLocksOnAbandon, syncFunctions } from "./headers/sync.ts";
import { mapImages, unmapImage } from "./runtime/images.ts";
import { loadImage } from "./runtime/load-methods.ts";
import { probeClass } from "./runtime/probes.ts";
import { boundClass } from "./runtime/system-classes.ts";
import { adoptSystemObjects } from "./runtime/system-objects.ts";
import { typeInfoFor } from "./runtime/throwing.ts";
import { createService } from "./service.ts";

function registerWithLoader(guest: Guest): GuestTask {
  const step = (name: string, task: GuestTask, detail?: string): GuestTask =>
    guest.span({ kind: "step", name, detail }, task);
  const registration = loader(guest).observe({
    mapped: (images) =>
      step(
        "map_images",
        immediately(() => mapImages(guest, images)),
      ),
    initializing: (image) => step("load_images", loadImage(guest, image), image.name),
    unmapping: (image) =>
      step(
        "unmap_image",
        immediately(() => unmapImage(guest, image)),
        image.name,
      ),
  });
  return step("_objc_init", registration);
}

/** Every system class binds, whichever library it is expected in. A probe, which names no library, finds fewer. */
function bindClassSymbol(guest: Guest, symbol: string, library?: string): Address | undefined {
  const match = /^OBJC_(CLASS|METACLASS|EHTYPE)_\$_(.+)$/.exec(symbol);
  if (!match) return undefined;
  const cls = library ? boundClass(guest, match[2], library) : probeClass(guest, match[2]);
  if (!cls?.isSystem) return undefined;
  if (match[1] === "EHTYPE") return typeInfoFor(guest, cls.name, cls.address);
  return match[1] === "CLASS" ? cls.address : cls.meta.address;
}

export const model: LibraryModel = {
  exports: [
    { _objc_init: hostFunction([], none, registerWithLoader) },
    arcFunctions,
    classFunctions,
    classLookupFunctions,
    exceptionFunctions,
    ivarFunctions,
    messageFunctions,
    methodFunctions,
    objectFunctions,
    propertyFunctions,
    protocolFunctions,
    shortcutFunctions,
    syncFunctions,
  ],
  classes: [nsObject, swiftObject, protocolClass, ...systemObjectClasses],
  fallback: bindClassSymbol,
  attach(guest) {
    provide(guest, objcRuntime, createService(guest));
    adoptSystemObjects(guest);
    releaseLocksOnAbandon(guest);
  },
};
