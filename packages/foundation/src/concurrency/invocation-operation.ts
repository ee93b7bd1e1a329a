import {
  type Address,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  none,
  sel,
} from "@premain/phase/guest";
import { makeCall } from "../runtime/invocation.ts";
import { send, tell } from "../support/messages.ts";
import { discard } from "../support/objects.ts";
import { properties, strong } from "../support/record.ts";

const invoked = properties({ invocation: strong });

export function invocationOperationMethods(): Methods {
  function* initialize(guest: Guest, self: Address, invocation: Address): GuestTask<Address> {
    yield* tell(guest, invocation, "retainArguments");
    return yield* invoked.assign(guest, self, { invocation });
  }
  return {
    ...invoked.getters(),
    "-initWithInvocation:": method([id], id, initialize),
    "-initWithTarget:selector:object:": method(
      [id, sel, id],
      id,
      function* (guest, self, target, selector, argument) {
        const signature = yield* send(guest, target, "methodSignatureForSelector:", selector);
        if (signature === 0) return yield* discard(guest, self);
        return yield* initialize(
          guest,
          self,
          yield* makeCall(guest, signature, [target, selector, argument]),
        );
      },
    ),
    "-main": method([], none, (guest, self) => tell(guest, invoked(guest, self).invocation, "invoke")),
  };
}
