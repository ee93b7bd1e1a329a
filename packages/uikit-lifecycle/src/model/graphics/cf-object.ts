import {
  type Address,
  type Exports,
  type Guest,
  hostFunction,
  id,
  none,
  objcRuntime,
} from "@premain/phase/guest";
import { classFor } from "../support/messages.ts";

/** A Core Graphics object with one reference. It is an Objective-C object, so `CFRelease` and collections take it. */
export function createReference(guest: Guest, typeName: string): Address {
  return objcRuntime(guest).createInstance(classFor(guest, typeName));
}

/** `CGColorRetain` and `CGColorRelease`, or the like. Both take null. */
export function retainAndRelease(typeName: string): Exports {
  return {
    [`${typeName}Retain`]: hostFunction([id], id, (guest, object) => objcRuntime(guest).retain(object)),
    [`${typeName}Release`]: hostFunction([id], none, (guest, object) => objcRuntime(guest).release(object)),
  };
}
