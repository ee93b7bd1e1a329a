import {
  type Address,
  type ClassModel,
  foundation,
  type Guest,
  type GuestTask,
  id,
  method,
  none,
  unmodelled,
} from "@premain/phase/guest";
import { noEffect, singleton } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { flag, properties, setStoredObject, storedObject } from "../support/properties.ts";

function* slotFor(guest: Guest, key: Address): GuestTask<string> {
  return `preference ${yield* foundation(guest).textOf(key)}`;
}

/**
 * The keyboard's settings, from the private TextInput framework that UIKit loads. UI testing frameworks change them
 * at launch. There is no keyboard here, so they are only stored.
 */
export const textInputClasses: readonly ClassModel[] = [
  modelClass("TIPreferencesController", "NSObject", {
    properties: properties({ autocorrectionEnabled: flag(true), predictionEnabled: flag(true) }),
    methods: () => ({
      "+sharedPreferencesController": singleton("TIPreferencesController"),
      "-setValue:forPreferenceKey:": method([id, id], none, function* (guest, self, value, key) {
        setStoredObject(guest, self, yield* slotFor(guest, key), value);
      }),
      "-valueForPreferenceKey:": method([id], id, function* (guest, self, key) {
        const slot = yield* slotFor(guest, key);
        return storedObject(guest, self, slot) || unmodelled(`the keyboard's default for the ${slot}`);
      }),
      "-synchronizePreferences": noEffect(),
    }),
  }),
];
