import {
  type Address,
  type Exports,
  type Guest,
  guestState,
  hostFunction,
  hostSymbol,
  int,
  ptr,
} from "@premain/phase/guest";
import { isValidQos, QosClass } from "../threads/records.ts";
import { DispatchObject, objectAt } from "./object.ts";

interface QueueSettings {
  readonly concurrent: boolean;
  readonly inactive: boolean;
  readonly qos: number;
  readonly relativePriority: number;
}

const SERIAL: QueueSettings = {
  concurrent: false,
  inactive: false,
  qos: QosClass.unspecified,
  relativePriority: 0,
};

class QueueAttributes extends DispatchObject {
  readonly settings: QueueSettings;

  constructor(guest: Guest, settings: QueueSettings) {
    super(guest, "OS_dispatch_queue_attr");
    this.settings = settings;
  }
}

/** Attributes are never freed, so there is one object for each combination. */
const interned = guestState(() => new Map<string, Address>());

export function settingsOf(guest: Guest, attributes: Address): QueueSettings {
  return attributes === 0 ? SERIAL : objectAt(guest, attributes, QueueAttributes).settings;
}

function derive(guest: Guest, base: Address, changes: Partial<QueueSettings>): Address {
  const settings = { ...settingsOf(guest, base), ...changes };
  const key = JSON.stringify(settings);
  const address = interned(guest).get(key) ?? new QueueAttributes(guest, settings).makeGlobal().address;
  interned(guest).set(key, address);
  return address;
}

export const queueAttributesHeader: Exports = {
  _dispatch_queue_attr_concurrent: hostSymbol((guest) => derive(guest, 0, { concurrent: true })),
  dispatch_queue_attr_make_initially_inactive: hostFunction([ptr], ptr, (guest, base) =>
    derive(guest, base, { inactive: true }),
  ),
  dispatch_queue_attr_make_with_qos_class: hostFunction(
    [ptr, int, int],
    ptr,
    (guest, base, qos, relativePriority) =>
      isValidQos(qos, relativePriority) ? derive(guest, base, { qos, relativePriority }) : base,
  ),
  // Every asynchronous item has a pool of its own, which is the most often that can be asked for.
  dispatch_queue_attr_make_with_autorelease_frequency: hostFunction([ptr], ptr, (guest, base) =>
    derive(guest, base, {}),
  ),
};
