import {
  type Address,
  type Guest,
  type HostFunction,
  hostFunction,
  int,
  ptr,
  uint64,
} from "@premain/phase/guest";
import { type CallSite, findCallSite } from "../../unwind/lsda.ts";
import { Action, contextAt, land, Reason } from "../../unwind/unwinder.ts";
import { TypeInfo } from "./classes.ts";
import { exceptionRuntime, type Thrown } from "./exceptions.ts";
import { matchHandler } from "./matching.ts";
import { isKind } from "./type-info.ts";

/** What a handler for the type is given, if it takes the exception. Type 0 is `catch (...)`. */
function take(guest: Guest, type: Address, thrown: Thrown | undefined): Address | undefined {
  if (type === 0) return thrown?.object ?? 0;
  if (thrown === undefined) return undefined;
  const { objc } = thrown;
  if (isKind(guest, type, TypeInfo.objc)) return objc?.isCaughtBy(type) ? objc.object : undefined;
  return objc === undefined ? matchHandler(guest, type, thrown.type, thrown.object) : undefined;
}

/** The first `catch` that takes the exception, or exception specification that it breaks. */
function findHandler(
  guest: Guest,
  site: CallSite,
  thrown: Thrown | undefined,
): { selector: number; caught: Address } | undefined {
  for (const selector of site.selectors) {
    if (selector === 0) continue;
    const caught = site
      .typesOf(selector)
      .map((type) => take(guest, type, thrown))
      .find((address) => address !== undefined);
    if (selector > 0 && caught !== undefined) return { selector, caught };
    if (selector < 0 && caught === undefined) return { selector, caught: thrown?.object ?? 0 };
  }
  return undefined;
}

/** `__gxx_personality_v0`. */
export const personality: HostFunction = hostFunction(
  [int, int, uint64, ptr, ptr],
  int,
  (guest, _version, actions, _class, exception, handle) => {
    const runtime = exceptionRuntime(guest);
    const context = contextAt(guest, handle);
    const site = findCallSite(guest.memory, context);
    if (site === undefined) return runtime.terminateFor(exception);
    const flight = runtime.flights.get(exception);
    const mayCatch = actions & (Action.search | Action.handlerFrame | Action.forced);
    const handler = mayCatch ? findHandler(guest, site, flight?.thrown) : undefined;
    if (actions & Action.search) return handler === undefined ? Reason.continueUnwind : Reason.handlerFound;
    if (handler !== undefined && flight !== undefined) flight.caught = handler.caught;
    if (handler === undefined && !site.selectors.includes(0)) return Reason.continueUnwind;
    return land(context, site.landingPad, exception, handler?.selector ?? 0);
  },
);
