import {
  type Exports,
  foundation,
  hostFunction,
  id,
  int,
  loader,
  ptr,
  unmodelled,
} from "@premain/phase/guest";
import { string, textOf } from "../stdlib/string-storage.ts";

export const uikitFunctions: Exports = {
  $s5UIKit17UIApplicationMainys5Int32VAD_SpySpys4Int8VGGSgSSSgAJtF: hostFunction(
    [int, ptr, string, string],
    int,
    (guest, count, args, ...names) => {
      const [principal, delegate] = names.map((name) =>
        name.object === 0n ? 0 : foundation(guest).constantString(textOf(guest, name)),
      );
      const main = loader(guest).findSymbol("UIApplicationMain") || unmodelled("UIApplicationMain");
      return guest.call(main, [int, ptr, id, id], int, count, args, principal, delegate);
    },
  ),
};
