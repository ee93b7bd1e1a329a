import { type Exports, hostFunction, named, objcRuntime, ptr, uint8 } from "@premain/phase/guest";
import type { SystemType } from "../metadata/system-types.ts";
import { plainPointer, smallInteger } from "../metadata/value-models.ts";
import { string, takeText } from "../stdlib/string-storage.ts";

export const objcTypes: readonly SystemType[] = [
  { mangled: "10ObjectiveC8SelectorV", values: (guest) => plainPointer(guest, 1, 1) },
  { mangled: "10ObjectiveC8ObjCBoolV", values: (guest) => smallInteger(guest, 2) },
];

export const objcFunctions: Exports = {
  $s10ObjectiveC8SelectorVyACSScfC: hostFunction([string], ptr, function* (guest, name) {
    return objcRuntime(guest).selector(yield* takeText(guest, name));
  }),
  // On arm64 a `BOOL` is a `Bool`.
  ...named(
    "$s10ObjectiveC22_convertBoolToObjCBoolyAA0eF0VSbF $s10ObjectiveC22_convertObjCBoolToBoolySbAA0cD0VF",
    hostFunction([uint8], uint8, (_, value) => value & 1),
  ),
};
