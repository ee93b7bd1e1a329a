import { type Guest, systemObjects } from "@premain/phase/guest";
import { destruct } from "./objects.ts";
import { withPool } from "./pools.ts";
import { release, retain } from "./references.ts";
import { systemClass } from "./system-classes.ts";

/** Makes libSystem's blocks and dispatch objects into Objective-C objects. */
export function adoptSystemObjects(guest: Guest): void {
  systemObjects.optional(guest)?.useHooks({
    placeClass: (name, address) => void systemClass(guest, name, address),
    retain: (object) => retain(guest, object),
    release: (object) => release(guest, object),
    destruct: (object) => destruct(guest, object),
    withPool: (task) => withPool(guest, task),
  });
}
