import {
  type Address,
  blocks,
  bool,
  dispatch,
  type Exports,
  type Guest,
  guestState,
  hostFunction,
  int,
  limitReached,
  none,
  ptr,
  uint,
  uint64,
} from "@premain/phase/guest";

const Status = { ok: 0, invalidName: 1, invalidToken: 2, failed: 1000000 } as const;
const MOST_REGISTRATIONS = 2 ** 16;
const MOST_STATES = 2 ** 16;
const LONGEST_NAME = 1024;

interface Registration {
  readonly name: string;
  /** Whether there has been a post since the last check. The first check always says that there has. */
  isPosted: boolean;
  readonly handler?: { readonly queue: Address; readonly block: Address };
}

const center = guestState(() => ({
  tokens: new Map<number, Registration>(),
  states: new Map<string, bigint>(),
  next: 1,
}));

function register(guest: Guest, name: Address, tokenAt: Address, handler?: Registration["handler"]): number {
  const state = center(guest);
  if (name === 0) return Status.invalidName;
  if (state.tokens.size >= MOST_REGISTRATIONS) return Status.failed;
  if (guest.memory.indexOf(name, 0, LONGEST_NAME + 1) < 0)
    limitReached(`a name given to notify has over ${LONGEST_NAME} bytes`);
  state.tokens.set(state.next, { name: guest.memory.cString(name), isPosted: true, handler });
  guest.memory.setU32(tokenAt, state.next++);
  return Status.ok;
}

function withToken(guest: Guest, token: number, use: (registration: Registration) => unknown): number {
  const registration = center(guest).tokens.get(token);
  if (registration === undefined) return Status.invalidToken;
  use(registration);
  return Status.ok;
}

/** `<notify.h>`. No other process exists, so a guest hears only its own posts. */
export const notifyHeader = (): Exports => ({
  // Go's runtime calls this and `notify_is_valid_token` only to start their libraries. XPC itself has no model.
  xpc_date_create_from_current: hostFunction([], ptr, (guest) => guest.addUnmodelled("an XPC object")),

  notify_register_check: hostFunction([ptr, ptr], uint, register),
  notify_register_dispatch: hostFunction(
    [ptr, ptr, ptr, ptr],
    uint,
    function* (guest, name, tokenAt, queue, block) {
      return register(guest, name, tokenAt, {
        queue: dispatch(guest).retain(queue),
        block: yield* blocks(guest).copy(block),
      });
    },
  ),
  notify_is_valid_token: hostFunction([int], bool, (guest, token) => center(guest).tokens.has(token)),
  notify_cancel: hostFunction([int], uint, (guest, token) => {
    const { tokens } = center(guest);
    const handler = tokens.get(token)?.handler;
    // On the queue, so that a handler that is running there keeps its block.
    if (handler)
      dispatch(guest).enqueue(handler.queue, function* () {
        yield* blocks(guest).release(handler.block);
        yield* dispatch(guest).release(handler.queue);
      });
    return tokens.delete(token) ? Status.ok : Status.invalidToken;
  }),

  notify_post: hostFunction([ptr], uint, (guest, nameAt) => {
    if (nameAt === 0) return Status.invalidName;
    const name = guest.memory.cString(nameAt);
    const { tokens } = center(guest);
    for (const [token, registration] of tokens) {
      if (registration.name !== name) continue;
      registration.isPosted = true;
      const { handler } = registration;
      if (handler)
        dispatch(guest).enqueue(handler.queue, function* () {
          if (tokens.has(token)) yield* blocks(guest).invoke(handler.block, [int], none, token);
        });
    }
    return Status.ok;
  }),
  notify_check: hostFunction([int, ptr], uint, (guest, token, result) =>
    withToken(guest, token, (registration) => {
      guest.memory.setU32(result, Number(registration.isPosted));
      registration.isPosted = false;
    }),
  ),
  notify_set_state: hostFunction([int, uint64], uint, (guest, token, value) =>
    withToken(guest, token, ({ name }) => {
      if (center(guest).states.set(name, value).size > MOST_STATES)
        limitReached(`more than ${MOST_STATES} names have a notify state`);
    }),
  ),
  notify_get_state: hostFunction([int, ptr], uint, (guest, token, result) =>
    withToken(guest, token, ({ name }) => guest.memory.setU64(result, center(guest).states.get(name) ?? 0n)),
  ),
});
