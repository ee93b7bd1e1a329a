import { type Exports, hostFunction, hostVariable, int, ptr, sizeT } from "@premain/phase/guest";
import { fillRandom } from "../stdlib/random.ts";

/** `<Security/SecRandom.h>`. */
export const secRandom: Exports = {
  kSecRandomDefault: hostVariable(ptr, () => 0),
  SecRandomCopyBytes: hostFunction([ptr, sizeT, ptr], int, (guest, _generator, size, buffer) =>
    fillRandom(guest, buffer, size),
  ),
};
