import { type Exports, hostFunction, hostSymbol, id, none, ptr, sel } from "@premain/phase/guest";
import { emptyCache } from "../runtime/caches.ts";
import { forward } from "../runtime/forwarding.ts";
import { hooks } from "../runtime/hooks.ts";
import { sendCode, sendSuper2Code, sendSuperCode } from "../runtime/message-code.ts";
import { methodAt } from "../runtime/methods.ts";
import { selectors } from "../runtime/selectors.ts";

/** `<objc/message.h>`. arm64 has none of the `_stret` and `_fpret` forms. */
export const messageFunctions: Exports = {
  objc_msgSend: hostSymbol((guest, name) => guest.addCode(name, sendCode(guest))),
  objc_msgSendSuper: hostSymbol((guest, name) => guest.addCode(name, sendSuperCode(guest))),
  objc_msgSendSuper2: hostSymbol((guest, name) => guest.addCode(name, sendSuper2Code(guest))),
  _objc_msgForward: hostFunction([id, sel], none, forward),
  method_invoke: hostFunction([id, ptr], none, function* (guest, _receiver, handle) {
    const { name, imp } = methodAt(guest, handle);
    guest.registers.setX(1, sel, selectors(guest).register(name));
    yield* guest.jump(imp);
  }),
  objc_setForwardHandler: hostFunction([ptr, ptr], none, (guest, handler) => {
    hooks(guest).set("forward", handler);
  }),
  _objc_empty_cache: hostSymbol(emptyCache),
  // Older compilers put it where the cache now has its mask. It is an absolute symbol.
  _objc_empty_vtable: hostSymbol(() => 0),
};
