import { type Address, type Guest, type GuestTask, objcRuntime, unmodelled } from "@premain/phase/guest";
import { makeError } from "../runtime/error.ts";
import { textFrom } from "../strings/string-storage.ts";
import { ask, send } from "../support/messages.ts";
import { registeredProtocols } from "./requests.ts";

export const URL_DOMAIN = "NSURLErrorDomain";

const PROBLEMS = {
  cancelled: [-999, "cancelled"],
  unsupported: [-1002, "unsupported URL"],
  offline: [-1009, "The Internet connection appears to be offline."],
} as const;

export function* requestError(
  guest: Guest,
  request: Address,
  problem: keyof typeof PROBLEMS,
): GuestTask<Address> {
  const [[code, text], url] = [PROBLEMS[problem], yield* send(guest, request, "URL")];
  return yield* makeError(guest, URL_DOMAIN, code, {
    NSLocalizedDescription: text,
    NSErrorFailingURLKey: url,
    NSErrorFailingURLStringKey: yield* send(guest, url, "absoluteString"),
  });
}

/** Reports the attempt, and gives its error. */
export function* attemptRequest(
  guest: Guest,
  request: Address,
  protocols: Iterable<Address> = registeredProtocols(guest),
): GuestTask<Address> {
  const url = yield* textFrom(guest, yield* send(guest, request, "URL"), "absoluteString");
  for (const cls of protocols)
    if (yield* ask(guest, cls, "canInitWithRequest:", request))
      unmodelled(`loading a URL with ${objcRuntime(guest).className(cls)}, an NSURLProtocol`);
  if (/^(file|data):/i.test(url)) unmodelled("a request for a file or data URL");
  if (!/^(https?|wss?|ftp):/i.test(url)) return yield* requestError(guest, request, "unsupported");
  guest.work("network", 1, url);
  return yield* requestError(guest, request, "offline");
}
